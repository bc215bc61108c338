# Bash completion for cloche. The program lists what can follow, and otherwise files do.

_cloche() {
  local words=("${COMP_WORDS[@]:1:COMP_CWORD}")
  mapfile -t COMPREPLY < <("${1/#\~\//$HOME/}" complete -- "${words[@]}" 2>/dev/null | cut -f 1)
}

complete -o default -F _cloche cloche
