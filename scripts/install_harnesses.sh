#!/usr/bin/env bash
# Installs the harnesses that the tests run, at the versions that harnesses/ describes, and prints their bin directory.
# Usage: install_harnesses.sh [DIRECTORY]. It needs Python 3.11 and micromamba, which supplies Node.js and ripgrep.
set -euo pipefail
install_directory=${1:-${XDG_CACHE_HOME:-$HOME/.cache}/samebrain-harnesses}
npm_packages=(
    @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4 @google/gemini-cli@0.72.0
    @moonshot-ai/kimi-code@2.12.0 @xai-official/grok@1.0.41 opencode-ai@1.19.5 @github/copilot@1.0.102
)
openclaw_package=openclaw@2026.9.6
declare -A pypi_packages=([hermes]='hermes-agent[mcp]==0.19.0' [merced-ai]='merced-ai==0.8.0')

install_npm_packages() {
    PATH="$install_directory/base/bin:$PATH" npm install --global --prefix "$install_directory" --no-audit --no-fund "$@"
}

expected_versions="${npm_packages[*]} $openclaw_package ${pypi_packages[*]}"
if [ "$(cat "$install_directory/installed" 2>/dev/null)" != "$expected_versions" ]; then
    {
        mkdir -p "$install_directory/bin"
        if [ ! -x "$install_directory/base/bin/node" ]; then
            micromamba create -q -y -p "$install_directory/base" -c conda-forge nodejs=24 ripgrep
        fi
        install_npm_packages "${npm_packages[@]}"
        install_npm_packages --ignore-scripts "$openclaw_package"
        ln -sf "$install_directory"/base/bin/{node,rg} "$install_directory/bin/"
        for program in "${!pypi_packages[@]}"; do
            python3 -m venv "$install_directory/$program"
            "$install_directory/$program/bin/pip" install --quiet "${pypi_packages[$program]}"
            ln -sf "$install_directory/$program/bin/$program" "$install_directory/bin/"
        done
        echo "$expected_versions" > "$install_directory/installed"
    } >&2
fi
echo "$install_directory/bin"
