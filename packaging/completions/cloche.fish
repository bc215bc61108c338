# Fish completion for cloche. The program lists what can follow, and otherwise files do.

function __cloche_choices
    set -l words (commandline --tokenize --current-process --cut-at-cursor)
    set -l current (commandline --current-token --cut-at-cursor)
    set -l program (string replace --regex '^~/' "$HOME/" -- $words[1])
    command --query $program; or return
    $program complete -- $words[2..] "$current" 2>/dev/null
end

complete --command cloche --condition 'count (__cloche_choices) >/dev/null' \
    --no-files --arguments '(__cloche_choices)'
