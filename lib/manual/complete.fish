# The program itself lists the words.
function __fleetkit_PROGRAM
    set -l before (commandline -opc)
    set -l word (commandline -ct)
    PROGRAM --complete $before[2..-1] "$word" 2>/dev/null | string match '*'
    or __fish_complete_path "$word"
end
complete -c PROGRAM -f -a '(__fleetkit_PROGRAM)'
