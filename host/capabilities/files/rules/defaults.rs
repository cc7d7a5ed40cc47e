//! The built-in lists, as patterns separated by white space. `docs/files.md` repeats them.

pub const SECRETS: &str = "
    .env .env.* .env-* .env_* *.env .envrc .dev.vars .flaskenv #.env*
    .ssh .gnupg .aws .azure .kube .oci .password-store .pki
    ssh_host_*_key *.key *.p8 *.p12 *.pfx *.ppk *.jks *.keystore *.keytab *.kdbx
    .netrc _netrc .npmrc .pypirc .pgpass .my.cnf .htpasswd .git-credentials .s3cfg .boto
    .token *.token token.json .vault-token .credentials.json credentials.json credentials.toml
    credentials.tfrc.json client_secret*.json secrets.json secrets.toml secrets.yaml secrets.yml
    *.tfstate *.tfstate.backup kaggle.json
    service-account*.json service_account*.json .authinfo .databrickscfg .dockercfg
    .bash_history .zsh_history .python_history .psql_history .mysql_history fish_history
    .docker/config.json .cargo/credentials .gem/credentials .m2/settings.xml
    ~/.cache/huggingface/token ~/.cache/huggingface/stored_tokens .config/gh
    .config/gcloud .config/rclone .config/git/credentials
    .claude.json* .codex/auth.json .gemini/oauth_creds.json
    opencode/auth.json containers/auth.json .config/github-copilot .config/sops/age
    .mcp.json .cursor/mcp.json .vscode/mcp.json .roo/mcp.json .lmstudio/mcp.json .kiro/**/mcp.json
    Code/User/mcp.json mcp_config.json *mcp_settings.json .copilot/mcp-config.json
    .codex/config.toml .gemini/settings.json .gemini/mcp-oauth-tokens*.json opencode/mcp-auth.json
    claude_desktop_config.json opencode.json opencode.jsonc .continue/config.* .continue/mcpServers
    .mcp-auth .qwen/settings.json .config/goose
    *.swp *.swo *.swn *.un~
    .local/share/keyrings ~/Library/Keychains .mozilla .config/google-chrome .config/chromium
    /etc/shadow* /etc/gshadow* /run/secrets
";

/// Secrets, unless they end in one of `SOURCE_EXTENSIONS`.
pub const KEY_NAMES: &str = "id_rsa* id_dsa* id_ecdsa* id_ed25519*";

pub const SOURCE_EXTENSIONS: &str = "
    c cc cpp cs dart ex exs go h hpp hs html java js jsx kt lua m md mjs php pl ps1 py pyi r rb rs
    rst scala sh swift ts tsx zig
";

pub const NOT_SECRETS: &str = "
    .env.example .env.sample .env.template .env.dist .env.*.example .env.d.ts example.env sample.env
    *.pub
";

/// Files that are mostly harmless and often needed. One is hidden only while it holds a token.
pub const SETTINGS: &str = "
    *.git/**/config *.git/**/config.worktree *.git/**/FETCH_HEAD *.git/**/logs/** .gitconfig
    .gitconfig.* .config/git/config .gitmodules .hg/hgrc .hgrc
    mcp.json .claude/settings*.json .vscode/settings.json User/settings.json .zed/settings.json
    zed/settings.json *.code-workspace
";

/// What other programs run, or take grants from.
pub const READ_ONLY: &str = "
    .git .bare .gitconfig .config/git .hg .husky
    .profile .bashrc .bash_profile .bash_login .bash_logout .bash_aliases .zshrc .zshenv .zprofile
    .zlogin .zlogout .cshrc .tcshrc .kshrc .login .xprofile .xinitrc .config/fish
    Microsoft.PowerShell_profile.ps1 .config/autostart .config/systemd ~/Library/LaunchAgents
    .bashrc.d .zshrc.d .config/environment.d
    .mcp.json .claude .cursor .vscode .codex .gemini .windsurf .codeium .zed .continue .roo .kiro
    claude_desktop_config.json .config/Claude .config/zed .config/Code .lmstudio/mcp.json
    opencode.json opencode.jsonc ~/Library/Application*Support/Claude
    ~/Library/Application*Support/Code AppData/Roaming/Code
";

/// Hidden whatever is granted or revealed: they hold this process's memory and environment.
pub const SYSTEM: [&str; 3] = ["/proc", "/sys", "/dev"];
