//! The agents. Each call gives the user's path, then the project's; an empty path means that there is none.

use super::server::{self as mcp, Dialect};
use super::variables::Syntax::{Dollar, DollarEnv};
use super::{Places, Profile, hook, language, plugin, prompt};

const AGENTS_MD: &str = "AGENTS.md";
const SKILLS: &str = ".agents/skills";

#[rustfmt::skip]
pub static PROFILES: &[Profile] = &[
    agent("amazonq")
        .servers(".aws/amazonq/mcp.json", ".amazonq/mcp.json", &Dialect { variables: Some(DollarEnv), ..mcp::PLAIN })
        .memory("", ".amazonq/rules/agentsync.md"),
    agent("amp")
        .servers(".config/amp/settings.json", "", &Dialect { root: "amp.mcpServers", variables: Some(Dollar), ..mcp::PLAIN })
        .memory(".config/amp/AGENTS.md", AGENTS_MD)
        .skills(".config/agents/skills", SKILLS),
    agent("antigravity")
        .servers(".gemini/config/mcp_config.json", "", &Dialect { variables: None, ..mcp::WINDSURF })
        .memory("", AGENTS_MD)
        .skills("", SKILLS),
    agent("augmentcode")
        .memory(".augment/rules/agentsync.md", ".augment/rules/agentsync.md")
        .skills(SKILLS, SKILLS),
    agent("claude")
        .servers(".claude.json", ".mcp.json", &mcp::CLAUDE)
        .memory(".claude/CLAUDE.md", "CLAUDE.md")
        .skills(".claude/skills", ".claude/skills")
        .subagents(".claude/agents", ".claude/agents", &prompt::VERBATIM)
        .commands(".claude/commands", ".claude/commands", &prompt::VERBATIM)
        .hooks(".claude/settings.json", ".claude/settings.json", &hook::CLAUDE)
        .plugins(&plugin::CLAUDE),
    agent("cline")
        .servers(".cline/mcp.json", "", &Dialect { variables: Some(DollarEnv), ..mcp::PLAIN })
        .memory("", ".clinerules/agentsync.md")
        .commands("", ".clinerules/workflows", &prompt::CLINE_WORKFLOW),
    agent("codex")
        .servers(".codex/config.toml", ".codex/config.toml", &mcp::CODEX)
        .memory(".codex/AGENTS.md", AGENTS_MD)
        .skills(SKILLS, SKILLS)
        .more_skills(".codex/skills", ".codex/skills")
        .subagents(".codex/agents", ".codex/agents", &prompt::CODEX_SUBAGENT)
        .commands(".codex/skills", ".codex/skills", &prompt::COMMAND_AS_SKILL)
        .hooks(".codex/hooks.json", ".codex/hooks.json", &hook::CODEX)
        .plugins(&plugin::CODEX),
    agent("continue")
        .servers(".continue/mcpServers", ".continue/mcpServers", &mcp::CONTINUE)
        .memory(".continue/rules/agentsync.md", ".continue/rules/agentsync.md")
        .commands(".continue/prompts", ".continue/prompts", &prompt::CONTINUE_PROMPT),
    agent("copilot")
        .servers(".copilot/mcp-config.json", "", &mcp::COPILOT_CLI)
        .servers("", ".vscode/mcp.json", &Dialect { root: "servers", variables: Some(DollarEnv), ..mcp::TYPED })
        .memory("", ".github/copilot-instructions.md")
        .memory_after("---\napplyTo: \"**\"\n---\n\n", ".copilot/instructions/agentsync.instructions.md", "")
        .skills(".copilot/skills", ".github/skills")
        .subagents(".copilot/agents", ".github/agents", &prompt::COPILOT_SUBAGENT)
        .commands("", ".github/prompts", &prompt::COPILOT_PROMPT)
        .hooks(".copilot/hooks/agentsync.json", ".github/hooks/agentsync.json", &hook::COPILOT),
    agent("copilot-cli")
        .servers(".copilot/mcp-config.json", "", &mcp::COPILOT_CLI)
        .servers("", ".mcp.json", &mcp::CLAUDE)
        .languages(".copilot/lsp-config.json", ".github/lsp.json", language::Dialect::Copilot)
        .memory(".copilot/copilot-instructions.md", AGENTS_MD)
        .skills(SKILLS, SKILLS)
        .more_skills(".copilot/skills", ".github/skills")
        .subagents(".copilot/agents", ".github/agents", &prompt::COPILOT_SUBAGENT)
        .commands("", ".claude/commands", &prompt::VERBATIM)
        .hooks(".copilot/hooks/agentsync.json", ".github/hooks/agentsync.json", &hook::COPILOT)
        .plugins(&plugin::COPILOT_CLI)
        .runs_hooks_of("claude"),
    agent("crush")
        .servers(".config/crush/crush.json", "crush.json", &Dialect { root: "mcp", variables: Some(Dollar), ..mcp::TYPED })
        .memory("", AGENTS_MD)
        .skills(".config/crush/skills", SKILLS),
    agent("cursor")
        .servers(".cursor/mcp.json", ".cursor/mcp.json", &mcp::CURSOR)
        .memory("", AGENTS_MD)
        .skills(".cursor/skills", ".cursor/skills")
        .subagents(".cursor/agents", ".cursor/agents", &prompt::CURSOR_SUBAGENT)
        .commands(".cursor/commands", ".cursor/commands", &prompt::BODY_ONLY)
        .hooks(".cursor/hooks.json", ".cursor/hooks.json", &hook::CURSOR),
    agent("factory")
        .servers(".factory/mcp.json", ".factory/mcp.json", &Dialect { variables: Some(Dollar), ..mcp::TYPED })
        .memory("", AGENTS_MD)
        .skills(".factory/skills", ".factory/skills"),
    agent("firebase")
        .servers("", ".idx/mcp.json", &mcp::PLAIN)
        .memory("", ".idx/airules.md"),
    agent("gemini")
        .servers(".gemini/settings.json", ".gemini/settings.json", &mcp::GEMINI)
        .memory(".gemini/GEMINI.md", "GEMINI.md")
        .skills(SKILLS, SKILLS)
        .more_skills(".gemini/skills", ".gemini/skills")
        .subagents(".gemini/agents", ".gemini/agents", &prompt::GEMINI_SUBAGENT)
        .commands(".gemini/commands", ".gemini/commands", &prompt::GEMINI_COMMAND)
        .hooks(".gemini/settings.json", ".gemini/settings.json", &hook::GEMINI)
        .plugins(&plugin::GEMINI),
    agent("goose")
        .memory("", ".goosehints")
        .skills(SKILLS, SKILLS),
    agent("jetbrains")
        .memory("", ".aiassistant/rules/agentsync.md")
        .skills("", SKILLS),
    agent("jules")
        .memory("", AGENTS_MD),
    agent("junie")
        .servers(".junie/mcp/mcp.json", ".junie/mcp/mcp.json", &mcp::PLAIN)
        .memory("", AGENTS_MD)
        .skills(".junie/skills", ".junie/skills"),
    agent("kilocode")
        .servers("", ".kilocode/mcp.json", &Dialect { variables: Some(DollarEnv), ..mcp::PLAIN })
        .memory("", ".kilocode/rules/agentsync.md")
        .skills(".kilo/skills", SKILLS),
    agent("kiro")
        .servers(".kiro/settings/mcp.json", ".kiro/settings/mcp.json", &Dialect { variables: Some(Dollar), ..mcp::PLAIN })
        .memory(".kiro/steering/agentsync.md", ".kiro/steering/agentsync.md")
        .skills(".kiro/skills", ".kiro/skills"),
    agent("mistral")
        .memory("", AGENTS_MD)
        .skills(".vibe/skills", SKILLS),
    agent("opencode")
        .servers(".config/opencode/opencode.json", "opencode.json", &mcp::OPENCODE)
        .languages(".config/opencode/opencode.json", "opencode.json", language::Dialect::OpenCode)
        .memory(".config/opencode/AGENTS.md", AGENTS_MD)
        .skills(".claude/skills", ".claude/skills")
        .more_skills(".config/opencode/skills", ".opencode/skills")
        .subagents(".config/opencode/agents", ".opencode/agents", &prompt::OPENCODE_SUBAGENT)
        .commands(".config/opencode/commands", ".opencode/commands", &prompt::OPENCODE_COMMAND)
        .plugins(&plugin::OPENCODE),
    agent("openhands")
        .memory("", AGENTS_MD),
    agent("pi")
        .servers(".pi/agent/mcp.json", "", &mcp::PLAIN)
        .memory(".pi/agent/AGENTS.md", AGENTS_MD)
        .skills(SKILLS, SKILLS),
    agent("qwen")
        .servers(".qwen/settings.json", ".qwen/settings.json", &mcp::GEMINI)
        .memory(".qwen/QWEN.md", "QWEN.md")
        .skills(".qwen/skills", ".qwen/skills"),
    agent("roo")
        .servers("", ".roo/mcp.json", &mcp::ROO)
        .memory(".roo/rules/agentsync.md", ".roo/rules/agentsync.md")
        .commands(".roo/commands", ".roo/commands", &prompt::ROO_COMMAND),
    agent("trae")
        .memory("", ".trae/rules/project_rules.md")
        .skills("", SKILLS),
    agent("warp")
        .servers(".warp/.mcp.json", ".warp/.mcp.json", &Dialect { variables: Some(Dollar), ..mcp::PLAIN })
        .memory("", "WARP.md")
        .skills(SKILLS, SKILLS),
    agent("windsurf")
        .servers(".codeium/windsurf/mcp_config.json", "", &mcp::WINDSURF)
        .memory(".codeium/windsurf/memories/global_rules.md", "")
        .memory_after("---\ntrigger: always_on\n---\n\n", "", ".windsurf/rules/agentsync.md")
        .commands(".codeium/windsurf/global_workflows", ".windsurf/workflows", &prompt::BODY_ONLY),
    agent("zed")
        .servers(".config/zed/settings.json", ".zed/settings.json", &Dialect { root: "context_servers", ..mcp::PLAIN })
        .memory(".config/zed/AGENTS.md", AGENTS_MD)
        .skills(SKILLS, SKILLS),
];

type Path = &'static str;

const fn agent(name: &'static str) -> Profile {
    Profile {
        name,
        servers: Places::NONE,
        languages: Places::NONE,
        memory: Places::NONE,
        skills: Places::NONE,
        more_skills: Places::NONE,
        subagents: Places::NONE,
        commands: Places::NONE,
        hooks: Places::NONE,
        plugins: None,
        runs_hooks_of: None,
    }
}

impl Profile {
    const fn servers(self, user: Path, project: Path, dialect: &'static Dialect) -> Self {
        Self { servers: self.servers.with(user, project, dialect), ..self }
    }

    const fn languages(self, user: Path, project: Path, dialect: language::Dialect) -> Self {
        Self { languages: self.languages.with(user, project, dialect), ..self }
    }

    const fn memory(self, user: Path, project: Path) -> Self {
        self.memory_after("", user, project)
    }

    const fn memory_after(self, header: &'static str, user: Path, project: Path) -> Self {
        Self { memory: self.memory.with(user, project, header), ..self }
    }

    const fn skills(self, user: Path, project: Path) -> Self {
        Self { skills: self.skills.with(user, project, ()), ..self }
    }

    const fn more_skills(self, user: Path, project: Path) -> Self {
        Self { more_skills: self.more_skills.with(user, project, ()), ..self }
    }

    const fn subagents(self, user: Path, project: Path, dialect: &'static prompt::Dialect) -> Self {
        Self { subagents: self.subagents.with(user, project, dialect), ..self }
    }

    const fn commands(self, user: Path, project: Path, dialect: &'static prompt::Dialect) -> Self {
        Self { commands: self.commands.with(user, project, dialect), ..self }
    }

    const fn hooks(self, user: Path, project: Path, dialect: &'static hook::Dialect) -> Self {
        Self { hooks: self.hooks.with(user, project, dialect), ..self }
    }

    const fn plugins(self, dialect: &'static plugin::Dialect) -> Self {
        Self { plugins: Some(dialect), ..self }
    }

    const fn runs_hooks_of(self, other: &'static str) -> Self {
        Self { runs_hooks_of: Some(other), ..self }
    }
}
