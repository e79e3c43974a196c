# Completion for tvault, generated from its command table.
function __tvault_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -l answer (printf '%s\0' $words[2..] "$current" | command tvault __complete fish 2>/dev/null)
    switch "$answer[1]"
        case file
            __fish_complete_path "$current"
        case program
            __fish_complete_command
        case '*'
            string join \n -- $answer[2..]
    end
end
complete -c tvault -f -a '(__tvault_complete)'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a run -d 'Run a command with secrets in its environment, hidden in its output'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a redact -d 'Copy stdin to stdout with the project\'s secrets hidden'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a scan -d 'Find the vault\'s values in files'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a set -d 'Store a secret'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a generate -d 'Store a random secret without showing it'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a edit -d 'Change the description, exposure or hosts of secrets'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a rename -d 'Give a secret another name'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a get -d 'Print a secret\'s value'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a delete -d 'Delete secrets'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a rm -d 'Delete secrets'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a list -d 'List the project\'s secrets, without values'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a ls -d 'List the project\'s secrets, without values'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a search -d 'Find secrets by name, description or age'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a file -d 'add, list, get, remove, history, rollback'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a request -d 'Ask a person for secrets through a one-time link'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a login -d 'Get a token by OAuth, through a one-time link'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a ui -d 'Open the vault page in a browser'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a unlock -d 'Type the passphrase once, for the day'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a lock -d 'End the unlock agent, and revoke every handle'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a approve -d 'See what waits for a person, and grant or refuse it'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a agent -d 'start, status, stop'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a protect -d 'Broker the API keys that tvault recognises'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a broker -d 'Run the proxy for programs that tvault did not start'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a handle -d 'new, list, revoke'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a import -d 'Store the values of .env or JSON files'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a diff -d 'Compare .env files with the project'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a check -d 'Name what the project lacks'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a env -d 'Print values for a shell to load'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a export -d 'Write values as dotenv, JSON, YAML and more'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a hook -d 'Print a shell snippet that defines tvault_load'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a projects -d 'list, create, delete, diff, share, unshare, recipients'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a use -d 'Choose the current project'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a copy -d 'Copy secrets to another project'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a sync -d 'Merge the project with your team\'s committed file'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a seal -d 'Encrypt secrets to a file that can be committed'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a open -d 'Print the values in a sealed file'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a identity -d 'new, list, export, move'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a setup -d 'Give your coding agents a skill, the MCP server and hooks that hide values'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a mcp -d 'Write an MCP policy, and show how to add the server'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a history -d 'List a secret\'s versions'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a rollback -d 'Go back to an earlier value'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a undelete -d 'Bring back deleted secrets'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a audit -d 'Show who used or changed what'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a usage -d 'Draw uses per day'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a init -d 'Create a vault'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a status -d 'Show where the vault is and what it holds'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a doctor -d 'Check the installation and the vault'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a key -d 'rotate, recovery'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a backup -d 'Copy the encrypted vault to a file'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a restore -d 'Replace the vault with a backup, or merge another copy in'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a help -d 'Describe the commands'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a docs -d 'Read the manual'
complete -c tvault -n 'test (count (commandline -opc)) = 1' -a completion -d 'Print a shell completion script'
