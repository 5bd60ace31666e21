function __halfspan_offers
    set -l line (string join ' ' -- (commandline --cut-at-cursor --current-process --tokenize))
    set -l word (commandline --cut-at-cursor --current-token)
    COMP_LINE="$line $word" halfspan | string match --regex '.+'
    or __fish_complete_path "$word"
end

complete --command halfspan --no-files --arguments '(__halfspan_offers)'
