module example

go 1.25

require cloche v0.0.0

replace cloche => ../../sdk/go
