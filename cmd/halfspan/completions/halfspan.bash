# halfspan answers the COMP_LINE that bash gives it. Where it has no answer, file names are offered.
complete -o default -C halfspan halfspan
