"""Starts each real client on the settings that `toolcrib connect` prints, for a scripted model.

Beyond those settings, a client gets only its model's address and the consent that a person would
give at its own prompts. Its limits and the way that it presents tools stay at their defaults.
"""

import json
import os
import shlex
import shutil
import signal
import string
import subprocess
import sys
import threading
from pathlib import Path

from model_apis import Call
from scripted_model import ScriptedModel

INSTALLED = Path(os.environ.get("REAL_CLIENTS", Path.home() / ".cache/toolcrib-ci/clients"))
PROGRAMS = INSTALLED / "node_modules" / ".bin"
NODE = Path(os.environ.get("NODE_22") or shutil.which("node"))


class RealClient:
    """Inside its `with` block, the client runs and the test plays the model."""

    # What the model sees before each tool's name.
    prefix = ""
    # How a person starts with one of the server's prompts.
    prompt_command = None
    on_message = None

    def __init__(self, home, *flags, task="Use the tools."):
        self.home, self.task = home, task
        # The forms that were shown, and what the person will fill in on the next ones.
        self.forms, self.answers = [], []
        self.printed = home.run("connect", self.connect_as, *flags)
        assert self.printed.returncode == 0, self.printed.stderr
        self.folder = home.path / "workspace"
        self.folder.mkdir(exist_ok=True)
        # As on a desktop, the server finds its folders only through the printed settings.
        self.env = {name: value for name, value in home.env.items() if "XDG_" not in name}
        self.env["PATH"] = f"{NODE.parent}:{os.defpath}"
        self.process = None

    def __enter__(self):
        self.model = ScriptedModel()
        try:
            self.start()
            self.model.wait_for_request()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        # Some are scripts that start the client proper.
        if self.process and self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        self.model.close()

    def spawn(self, *command, stdin=subprocess.DEVNULL):
        options = {"stdin": stdin, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        options |= {"env": self.env, "cwd": self.folder, "start_new_session": True}
        self.process = self.home.spawn(*command, **options)
        threading.Thread(target=self.read_output, daemon=True).start()

    def read_output(self):
        lines = []
        try:
            for line in self.process.stdout:
                lines.append(line)
                if self.on_message and line.startswith("{"):
                    self.on_message(json.loads(line))
        finally:
            self.model.client_exited("".join(line[:2000] for line in lines[-30:]))

    def send(self, message):
        print(json.dumps(message), file=self.process.stdin, flush=True)

    def fill_in(self, message, schema):
        """A client says `accept` whatever the person picked."""
        self.forms.append((message, schema))
        if not self.answers:
            return {"action": "cancel", "content": None}
        return {"action": "accept", "content": self.answers.pop(0)}

    def tools(self):
        """The server's tools that the model can call now."""
        names = (name for name in self.offered() if name.startswith(self.prefix))
        return sorted(name.removeprefix(self.prefix) for name in names)

    def offered(self):
        return self.model.offered()

    def call(self, tool, /, **arguments):
        return self.model.take_turn(Call(self.prefix + tool, arguments))

    def read_resource(self, uri):
        return self.model.take_turn(Call("read_mcp_resource", {"server": "toolcrib", "uri": uri}))


class CodexDirect(RealClient):
    """With a model that it doesn't know, Codex offers each tool as a function.

    This is `app-server`, which its terminal and editor interfaces talk to.
    """

    title, package, connect_as, prefix = "Codex", "@openai/codex", "codex", "mcp__toolcrib."
    model_setting = 'model = "scripted"'

    def start(self):
        self.home.write(
            ".codex/config.toml",
            f'{self.model_setting}\nmodel_provider = "scripted"\n[model_providers.scripted]\n'
            f'name = "scripted"\nbase_url = "{self.model.url}"\n{self.printed.stdout}',
        )
        self.launch()

    def launch(self):
        self.spawn(PROGRAMS / "codex", "app-server", "--strict-config", stdin=subprocess.PIPE)
        self.request("initialize", clientInfo={"name": "tests", "version": "1"})

    def request(self, method, **params):
        self.send({"id": method, "method": method, "params": params})

    def on_message(self, message):
        match message:
            case {"id": "initialize", "result": _}:
                self.send({"method": "initialized"})
                self.request("thread/start")
            case {"id": "thread/start", "result": {"thread": {"id": thread}}}:
                task = [{"type": "text", "text": self.task}]
                self.request("turn/start", threadId=thread, input=task)
            case {"method": "mcpServer/elicitation/request", "id": id, "params": form}:
                # Codex also asks on its own account, before a tool that isn't read-only.
                if "codex_approval_kind" in (form["_meta"] or {}):
                    answer = {"action": "accept", "content": {}}
                else:
                    answer = self.fill_in(form["message"], form["requestedSchema"])
                self.send({"id": id, "result": answer})
            case {"error": _} | {"method": "turn/completed"}:
                self.process.stdin.close()

    def call(self, tool, /, **arguments):
        return self.model.take_turn(Call(tool, arguments, "mcp__toolcrib"))


class CodexExec(CodexDirect):
    """It cancels every form."""

    on_message = None

    def launch(self):
        consent = 'mcp_servers.toolcrib.default_tools_approval_mode="approve"'
        self.spawn(PROGRAMS / "codex", "exec", "--skip-git-repo-check", "-c", consent, self.task)


class Codex(CodexDirect):
    """Its own models call tools from JavaScript, and see what that prints."""

    prefix, model_setting = "mcp__toolcrib__", ""

    def run(self, script):
        return self.model.take_turn(Call("exec", script))

    def offered(self):
        return self.run("for (const tool of ALL_TOOLS) text(tool.name)").text.split()

    def call(self, tool, /, **arguments):
        return self.run(
            f"const {{content}} = await tools.{self.prefix}{tool}({json.dumps(arguments)});\n"
            'for (const part of content) part.type == "image" ? image(part) : text(part.text)'
        )

    def read_resource(self, uri):
        arguments = json.dumps({"server": "toolcrib", "uri": uri})
        return self.run(f"text(await tools.read_mcp_resource({arguments}))")


class ClaudeCode(RealClient):
    """Driven as the Agent SDK drives it, which hands forms to the program that started it."""

    title, package, connect_as = "Claude Code", "@anthropic-ai/claude-code", "claude-code"
    prefix, prompt_command = "mcp__toolcrib__", "/mcp__toolcrib__{name} {arg1} {arg2}"

    def start(self):
        self.env |= {"ANTHROPIC_BASE_URL": self.model.url, "ANTHROPIC_API_KEY": "scripted"}
        [line] = (line for line in self.printed.stderr.splitlines() if "claude mcp" in line)
        add = [PROGRAMS / "claude", *shlex.split(line)[1:]]
        subprocess.run(add, env=self.env, cwd=self.folder, stdin=subprocess.DEVNULL, check=True)
        self.launch("--permission-mode", "manual", "--allowed-tools", "mcp__toolcrib")

    def launch(self, *consent):
        flags = "--print --verbose --input-format stream-json --output-format stream-json"
        self.spawn(PROGRAMS / "claude", *flags.split(), *consent, stdin=subprocess.PIPE)
        self.send({"type": "user", "message": {"role": "user", "content": self.task}})

    def on_message(self, message):
        match message:
            case {"request_id": id, "request": {"subtype": "elicitation"} as form}:
                answer = self.fill_in(form["message"], form["requested_schema"])
                response = {"subtype": "success", "request_id": id, "response": answer}
                self.send({"type": "control_response", "response": response})
            case {"type": "result"}:
                self.process.stdin.close()

    def offered(self):
        # It names the tools, and sends their schemas once the model has searched for them.
        self.model.take_turn(Call("ToolSearch", {"query": "+toolcrib", "max_results": 100}))
        return super().offered()

    def read_resource(self, uri):
        self.model.take_turn(Call("ToolSearch", {"query": "select:ReadMcpResourceTool"}))
        return self.model.take_turn(Call("ReadMcpResourceTool", {"server": "toolcrib", "uri": uri}))


class ClaudePrint(ClaudeCode):
    """It cancels every form."""

    on_message = None

    def launch(self, *consent):
        self.spawn(PROGRAMS / "claude", "--print", self.task, *consent)


class Gemini(RealClient):
    title, package, connect_as = "Gemini CLI", "@google/gemini-cli", "gemini"
    prefix, prompt_command = "mcp_toolcrib_", "/{name} --arg1={arg1} --arg2={arg2}"

    def start(self):
        login = {"security": {"auth": {"selectedType": "gemini-api-key"}}}
        settings = json.loads(self.printed.stdout) | login
        self.home.write(".gemini/settings.json", json.dumps(settings))
        # It starts no server in a folder that the person hasn't trusted.
        trusted = {str(self.folder): "TRUST_FOLDER"}
        self.home.write(".gemini/trustedFolders.json", json.dumps(trusted))
        self.env |= {"GOOGLE_GEMINI_BASE_URL": self.model.url, "GEMINI_API_KEY": "scripted"}
        # With no model named, it would ask one to choose.
        self.spawn(PROGRAMS / "gemini", "--yolo", "--model", "pro", "--prompt", self.task)

    def read_resource(self, uri):
        return self.model.take_turn(Call("read_mcp_resource", {"uri": uri}))


class Opencode(RealClient):
    title, package, connect_as = "opencode", "opencode-ai", "opencode"
    prefix, prompt_command = "toolcrib_", "--command toolcrib:{name} {arg1} {arg2}"

    def start(self):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": self.model.url},
            "models": {"m": {"modalities": {"input": ["text", "image"], "output": ["text"]}}},
        }
        model = {"model": "scripted/m", "provider": {"scripted": provider}}
        settings = json.loads(self.printed.stdout) | model
        self.home.write(".config/opencode/opencode.json", json.dumps(settings))
        self.spawn(PROGRAMS / "opencode", "run", *self.task.split())


class Framework(RealClient):
    """A library, in the short program that its users would write. It takes Claude Code's JSON."""

    connect_as = "claude-code"

    def start(self):
        self.env |= {"OPENAI_BASE_URL": self.model.url, "OPENAI_API_KEY": "scripted"}
        program = Path(__file__).parent / "drivers" / self.program
        settings = string.Template(self.printed.stdout).substitute(self.env)
        entry = json.dumps(json.loads(settings)["mcpServers"]["toolcrib"])
        self.spawn(sys.executable, program, entry, self.task, stdin=subprocess.PIPE)


class OpenaiAgents(Framework):
    title, package, program = "OpenAI Agents SDK", "openai-agents", "openai_agents_app.py"


class PydanticAi(Framework):
    title, package, program = "Pydantic AI", "pydantic-ai-slim", "pydantic_ai_app.py"

    def on_message(self, form):
        self.send(self.fill_in(form["message"], form["schema"]))
