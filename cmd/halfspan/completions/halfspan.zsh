#compdef halfspan

_halfspan() {
	local line="${words[1,CURRENT-1]} $PREFIX"
	compadd -- ${(f)"$(COMP_LINE=$line halfspan)"} || _files
}

# From a folder in fpath, zsh runs this file as the function itself.
if [[ $funcstack[1] == _halfspan ]]; then
	_halfspan
else
	compdef _halfspan halfspan
fi
