module cloche

go 1.25
