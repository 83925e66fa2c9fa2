#compdef PROGRAM
# The program itself lists the words.
local -a found
found=(${(f)"$(${~words[1]} --complete "${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
found=("${(@)${(@)found//:/\\:}/$'\t'/:}")
_describe PROGRAM found && return
compset -P '--*='
_files
