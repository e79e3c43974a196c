# Completion for tvault, generated from its command table.
_tvault() {
  local current=${COMP_WORDS[COMP_CWORD]} kind line
  COMPREPLY=()
  if [[ $COMP_CWORD == 1 && $current != -* ]]; then
    COMPREPLY=($(compgen -W 'run redact scan set generate edit rename get delete rm list ls search file request login ui unlock lock approve agent protect broker handle import diff check env export hook projects use copy sync seal open identity setup mcp history rollback undelete audit usage init status doctor key backup restore help docs completion' -- "$current"))
    return
  fi
  {
    read -r kind
    while IFS= read -r line; do COMPREPLY+=("${line%%$'\t'*}"); done
  } < <(printf '%s\0' "${COMP_WORDS[@]:1:COMP_CWORD}" | command tvault __complete bash 2>/dev/null)
  case $kind in
    file) compopt -o default 2>/dev/null ;;
    program) compopt -o default 2>/dev/null; COMPREPLY=($(compgen -c -- "$current")) ;;
  esac
}
complete -F _tvault tvault
