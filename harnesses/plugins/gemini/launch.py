"""Starts Gemini CLI as an agent."""

from ....brain.models.permissions import ANY_SERVER, TOOLS, PermissionRule, PermissionSet
from ....core.formats.editing import edit_settings_text
from ...codecs.agents import AgentCodec
from ...codecs.launch import LaunchCommand, LaunchRequest
from ...codecs.permissions import PermissionCodec, read_harness_rules
from ...codecs.registry import get_codecs
from .permissions import parse_rule_entry


def build_launch_command(request: LaunchRequest) -> LaunchCommand:
    agent = request.agent
    repository = request.repository
    agent_codec = get_codecs("gemini").require_codec(AgentCodec)
    prompt_path = f"{request.directory}/system.md"
    argv = ["gemini"]
    files = {prompt_path: request.system_prompt}
    model = agent.get_harness_settings("gemini").get("model") or agent_codec.choose_model(agent).model
    if model:
        argv += ["--model", model]

    policy_path = f"{request.directory}/policy.toml"
    policy_text = _render_policy(request, agent_codec.get_effective_permissions(agent), policy_path)
    if policy_text is not None:
        files[policy_path] = policy_text
        # `--policy` disables the user's own policies, unless it names them too.
        user_policies = repository.tree.get_absolute_path(f"{repository.harness_directories['gemini']}/policies")
        argv += [f"--policy={user_policies}", f"--policy={policy_path}"]

    if request.log_directory:
        argv.append(f"--include-directories={request.log_directory}")
    prompt_argv = [] if request.prompt is None else [f"--prompt={request.prompt}"]
    return LaunchCommand(argv, prompt_argv, {"GEMINI_SYSTEM_MD": prompt_path}, files)


def _render_policy(request: LaunchRequest, permissions: PermissionSet, policy_path: str) -> str | None:
    """Return the policy file for the agent's and the brain's rules, or None if Gemini CLI can express none."""
    rules = _list_session_rules(permissions) + read_harness_rules(request.repository, "gemini")
    unique_rules = list(dict.fromkeys(rules))
    codec = get_codecs("gemini").require_codec(PermissionCodec)
    entries = codec.encode_supported_rules(unique_rules, is_home=False)
    if not entries:
        return None
    return edit_settings_text("", policy_path, {"rule": [parse_rule_entry(entry) for entry in entries]})


def _list_session_rules(permissions: PermissionSet) -> list[PermissionRule]:
    denied_tools = [
        tool for tool in (*TOOLS, *permissions.deny) if tool != "edit" and not permissions.permits_tool(tool)
    ]
    if not permissions.permits_tool("edit"):
        denied_tools.append("edit/gemini:replace")  # a rule for `edit` would also deny `write`
    if permissions.allow is not None:
        denied_tools.append(ANY_SERVER)  # an allowlist excludes all MCP servers
    return [PermissionRule("deny", tool) for tool in denied_tools] + permissions.rules
