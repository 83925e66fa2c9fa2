# Completion of fleetkit's commands. The program itself lists the words.
_fleetkit() {
	local line=${COMP_LINE:0:COMP_POINT} words word last kept
	# COMP_WORDS is also split at = and :, so the line is split anew.
	read -a words <<<"$line"
	[[ $line == *[![:space:]] ]] || words+=('')
	last=${words[${#words[@]} - 1]}
	kept=${last%"${last##*["$COMP_WORDBREAKS"]}"} # bash replaces only what follows this
	COMPREPLY=()
	while IFS=$'\t' read -r word _; do
		printf -v word %q "${word#"$kept"}"
		COMPREPLY+=("${word//\\,/,}")
	done < <("${1/#\~/$HOME}" --complete "${words[@]:1}" 2>/dev/null)
}
complete -o default -F _fleetkit PROGRAM
