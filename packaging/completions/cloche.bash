# Bash completion for cloche. The program lists what can follow, and otherwise files do.

_cloche() {
  # COMP_WORDS is also split at = and :, which would make three words of A=b.
  local line=${COMP_LINE:0:COMP_POINT} words
  read -ra words <<<"$line"
  [[ $line != *' ' ]] || words+=('')
  mapfile -t COMPREPLY < <("${1/#\~\//$HOME/}" complete -- "${words[@]:1}" 2>/dev/null | cut -f 1)
}

complete -o default -F _cloche cloche
