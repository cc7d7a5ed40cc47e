//! `toolcrib connect`. The settings go to stdout, and what to do with them to stderr.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value, json};

use crate::config::{Config, Flags, Source};

/// Where toolcrib keeps its files. A client that is started from a desktop never saw these.
const FOLDER_VARIABLES: [&str; 3] = ["XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME"];
const NETWORK_VARIABLES: [&str; 11] = [
    "HTTPS_PROXY",
    "https_proxy",
    "HTTP_PROXY",
    "http_proxy",
    "ALL_PROXY",
    "all_proxy",
    "NO_PROXY",
    "no_proxy",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "DOCKER_CONFIG",
];
/// With a model that it doesn't know, Codex cuts a reply at 12 kB. These tools' long replies get the
/// allowance that it gives to its own models.
const LONG_REPLIES: &str = "calc__add calc__convert calc__eval fs__cat fs__edit fs__find fs__grep fs__ls \
                            gpu__find gpu__status";
const CODEX_REPLY_TOKENS: u32 = 10_000;
const TOKEN_VARIABLE: &str = "TOOLCRIB_TOKEN";

#[derive(clap::Args)]
pub struct Args {
    client: Client,

    /// Connect to a server that already runs with this --http address, or at this URL
    #[arg(long, value_name = "ADDR", conflicts_with = "Flags")]
    http: Option<String>,

    #[command(flatten)]
    flags: Flags,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Client {
    ClaudeCode,
    ClaudeDesktop,
    Cursor,
    #[value(name = "vscode", alias = "vs-code")]
    VsCode,
    Codex,
    #[value(alias = "gemini-cli")]
    Gemini,
    Opencode,
}

pub async fn run(Args { client, http, flags }: Args) -> Result<()> {
    let (mut server, variables) = match &http {
        Some(address) => (over_http(client, address)?, [TOKEN_VARIABLE.to_owned()].into()),
        None => over_stdio(client, &flags)?,
    };
    if client == Client::Codex {
        for tool in LONG_REPLIES.split(' ') {
            server["tools"][tool]["output_token_limit"] = CODEX_REPLY_TOKENS.into();
        }
    }
    eprintln!("{}\n", client.destination(&server));
    let settings = match client {
        Client::Codex => toml::to_string(&json!({ "mcp_servers": { "toolcrib": server } }))?,
        Client::VsCode => format!("{:#}\n", json!({ "servers": { "toolcrib": server } })),
        Client::Opencode => format!("{:#}\n", json!({ "mcp": { "toolcrib": server } })),
        _ => format!("{:#}\n", json!({ "mcpServers": { "toolcrib": server } })),
    };
    std::io::stdout().write_all(settings.as_bytes())?;
    if client == Client::Gemini {
        eprintln!("\nGemini CLI starts servers only in a folder that you have told it to trust.");
    }
    match Vec::from_iter(variables).join(", ").as_str() {
        "" => {}
        names if client == Client::ClaudeDesktop => {
            eprintln!("\nClaude Desktop can't forward variables. Fill in or delete: {names}");
        }
        names => eprintln!("\nSet these where the client starts: {names}"),
    }
    if http.is_none() {
        super::check::warm_cache(&flags).await;
    }
    Ok(())
}

/// The server's entry, and the variables that it forwards.
fn over_stdio(client: Client, flags: &Flags) -> Result<(Value, BTreeSet<String>)> {
    let config = Config::load(flags)?;
    // Naming a config that isn't there would stop the server from starting.
    let file = config.file.path.iter().filter(|path| path.exists());
    let mut args = vec!["serve".to_owned()];
    for (flag, paths) in [
        ("--config", file.collect::<Vec<_>>()),
        ("--read", flags.read.iter().collect()),
        ("--write", flags.write.iter().collect()),
        ("--plugin", flags.plugin.iter().collect()),
    ] {
        for path in paths {
            if !path.exists() {
                tracing::warn!("{} doesn't exist", path.display());
            }
            args.extend([flag.to_owned(), client.path(path)?]);
        }
    }
    let mut server = client.entry("stdio");
    let program = client.path(&std::env::current_exe()?)?;
    if client == Client::Opencode {
        server.insert("command".into(), [vec![program], args].concat().into());
    } else {
        server.extend([("command".into(), program.into()), ("args".into(), args.into())]);
    }

    let (mut env, variables) = (Map::new(), needed_variables(&config));
    for name in FOLDER_VARIABLES {
        if let Some(folder) = std::env::var_os(name).filter(|it| Path::new(it).is_absolute()) {
            env.insert(name.into(), client.path(folder.as_ref())?.into());
        }
    }
    if client != Client::Codex {
        env.extend(variables.iter().map(|name| (name.clone(), client.variable(name).into())));
    } else if !variables.is_empty() {
        server.insert("env_vars".into(), json!(variables));
    }
    if !env.is_empty() {
        let key = if client == Client::Opencode { "environment" } else { "env" };
        server.insert(key.into(), env.into());
    }
    Ok((server.into(), variables))
}

/// Those that the config names, and those that are set here and that its use of the network needs.
fn needed_variables(config: &Config) -> BTreeSet<String> {
    let gpu = &config.file.settings.capabilities.gpu.gpu;
    let uses_http = gpu.prometheus.is_some()
        || config.file.settings.plugins.values().any(|table| !table.grants.http.http.is_empty())
        || config.plugins.values().any(|plugin| matches!(plugin.source, Source::Remote(..)));
    let ambient = NETWORK_VARIABLES.into_iter().filter(|_| uses_http);
    let ambient = ambient.chain((!gpu.ssh.is_empty()).then_some("SSH_AUTH_SOCK"));
    let set = ambient.filter(|name| std::env::var_os(name).is_some()).map(str::to_owned);
    set.chain(config.file.variables()).collect()
}

fn over_http(client: Client, address: &str) -> Result<Value> {
    let text = match address {
        // As a host, a number that is too large for a port would be an IPv4 address.
        port if port.parse::<u64>().is_ok() => {
            format!("http://127.0.0.1:{port}")
        }
        url if url.contains("://") => url.to_owned(),
        host => format!("http://{host}"),
    };
    let url = url::Url::parse(&text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url = url.context("--http takes a port, HOST:PORT or a URL")?;
    ensure!(
        !matches!(url.host_str(), Some("0.0.0.0" | "[::]")),
        "give --http the name or address by which the client reaches the server"
    );
    ensure!(
        !url.authority().contains('@'),
        "the URL can't hold a user or password. The client sends the token in {TOKEN_VARIABLE}"
    );
    ensure!(!client.expands(url.as_str()), "this client would expand a variable in the URL");
    if url.path() == "/" {
        url.set_path("/mcp");
    }
    let mut server = client.entry("http");
    let url_key = if client == Client::Gemini { "httpUrl" } else { "url" };
    server.insert(url_key.into(), url.as_str().into());
    let bearer = format!("Bearer {}", client.variable(TOKEN_VARIABLE));
    match client {
        Client::ClaudeDesktop => bail!("Claude Desktop's config takes no URL. Leave out --http"),
        Client::Codex => server.insert("bearer_token_env_var".into(), TOKEN_VARIABLE.into()),
        _ => server.insert("headers".into(), json!({ "Authorization": bearer })),
    };
    Ok(server.into())
}

impl Client {
    fn entry(self, transport: &str) -> Map<String, Value> {
        let kind = match (self, transport) {
            (Self::ClaudeCode | Self::VsCode, _) | (Self::Cursor, "stdio") => Some(transport),
            (Self::Opencode, "stdio") => Some("local"),
            (Self::Opencode, _) => Some("remote"),
            (Self::ClaudeDesktop | Self::Codex | Self::Cursor | Self::Gemini, _) => None,
        };
        kind.map(|kind| ("type".to_owned(), kind.into())).into_iter().collect()
    }

    /// What stands for a variable's value in its settings.
    fn variable(self, name: &str) -> String {
        match self {
            Self::ClaudeCode | Self::Gemini => format!("${{{name}}}"),
            Self::Cursor | Self::VsCode => format!("${{env:{name}}}"),
            Self::Opencode => format!("{{env:{name}}}"),
            Self::ClaudeDesktop | Self::Codex => format!("<the value of {name}>"),
        }
    }

    fn expands(self, text: &str) -> bool {
        match self {
            Self::ClaudeCode | Self::Cursor | Self::VsCode => text.contains("${"),
            Self::Gemini => text.contains('$'),
            Self::Opencode => text.contains("{env:") || text.contains("{file:"),
            Self::ClaudeDesktop | Self::Codex => false,
        }
    }

    /// Fails where the client would change it, which could grant another folder.
    fn path(self, path: &Path) -> Result<String> {
        let text = path.to_str().with_context(|| format!("{} isn't UTF-8", path.display()))?;
        ensure!(
            !self.expands(text),
            "this client would expand a variable in {text}. Put the path in the config instead"
        );
        Ok(text.to_owned())
    }

    fn destination(self, server: &Value) -> String {
        let file = match self {
            Self::ClaudeCode if cfg!(unix) => {
                let entry = shell_word(&server.to_string());
                return format!(
                    "Run:\n\n  claude mcp add-json --scope user toolcrib {entry}\n\n\
                     Or, for one project, merge this into its .mcp.json:"
                );
            }
            Self::ClaudeCode => "the project's .mcp.json",
            Self::ClaudeDesktop => "claude_desktop_config.json (Settings, Developer, Edit Config)",
            Self::Cursor => "~/.cursor/mcp.json, or a project's .cursor/mcp.json",
            Self::VsCode => "your mcp.json (\"MCP: Open User Configuration\"), or .vscode/mcp.json",
            Self::Codex => "~/.codex/config.toml",
            Self::Gemini => "~/.gemini/settings.json, or a project's .gemini/settings.json",
            Self::Opencode => "~/.config/opencode/opencode.json, or a project's opencode.json",
        };
        format!("Merge this into {file}, and restart the client:")
    }
}

/// `text` as one word of a command that the user will paste.
pub fn shell_word(text: &str) -> String {
    match text.chars().all(|letter| letter.is_alphanumeric() || "_-./".contains(letter)) {
        true => text.to_owned(),
        false if cfg!(unix) => format!("'{}'", text.replace('\'', r"'\''")),
        false => format!("\"{text}\""),
    }
}
