#compdef cloche
# Zsh completion for cloche. The program lists what can follow, and otherwise files do.

local -a choices
choices=(${(f)"$(${(Q)~words[1]} complete -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})

if ((${#choices})); then
  choices=("${(@)choices/$'\t'/:}")
  _describe cloche choices
else
  compset -P 1 '--*='
  _files
fi
