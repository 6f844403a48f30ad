# shellcheck shell=bash
# Installs what scripts/run and scripts/test lack. Downloads go to $COCODE_TOOLS.

COCODE_TOOLS=${COCODE_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/cocode/tools}
DART_VERSION=3.12.1
ACP_AGENTS=(
  @agentclientprotocol/claude-agent-acp@0.117.1
  @agentclientprotocol/codex-acp@2.14.1
  @google/gemini-cli@0.72.0
  opencode-ai@1.19.5
)

have() { command -v "$1" >/dev/null 2>&1; }

# agree WHAT: asks before anything is installed, unless CI is set or "all" was the answer.
agree() {
  [[ -n ${CI:-}${agreed_to_all:-} ]] && return 0
  local answer=
  if [[ -t 0 ]]; then
    read -r -p "Install $1? [Y]es, [n]o, [a]ll that is missing: " answer || return 1
    [[ $answer == [aA]* ]] && agreed_to_all=true
    [[ $answer != [nN]* ]]
  else
    echo "Not installing $1. Run this in a terminal, or set CI=true to install unasked." >&2
    return 1
  fi
}

as_root() { if [[ $(id -u) == 0 ]]; then "$@"; else sudo "$@"; fi; }

debian_packages() {
  [[ -n ${has_package_lists:-} ]] || as_root apt-get update -qq || return 1
  has_package_lists=true
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

# system_package COMMAND PACKAGE [DEBIAN_PACKAGE]: installs PACKAGE unless COMMAND is there.
system_package() {
  have "$1" && return 0
  agree "$2 with the system's package manager" || return 1
  echo "Installing $2..." >&2
  if have apt-get; then
    debian_packages "${@:2}"
  elif have dnf; then
    as_root dnf install -y "$2"
  elif have pacman; then
    as_root pacman -S --noconfirm "$2"
  elif have brew; then
    brew install "$2"
  else
    echo "No known package manager was found. Install $2, then run this again." >&2
    return 1
  fi
}

# Rust links with the C compiler. Debian's does not bring the C library's files along.
build_tools() {
  if ! have cargo; then
    echo "Install Rust (https://rustup.rs), then run this again." >&2
    return 1
  fi
  system_package cc gcc libc6-dev
}

need_micromamba() {
  have micromamba && return 0
  echo "Install micromamba (https://mamba.readthedocs.io), which fetches $1, then run this again." >&2
  return 1
}

# conda_tools NAME PACKAGE...: installs from conda-forge into $COCODE_TOOLS/NAME.
conda_tools() {
  local folder=$COCODE_TOOLS/$1
  shift
  [[ $(cat "$folder/.installed" 2>/dev/null) == "$*" ]] && return 0
  need_micromamba "$*" && agree "$* into $folder" || return 1
  rm -rf "$folder"
  micromamba create -q -y -p "$folder" -c conda-forge "$@" && echo "$*" >"$folder/.installed"
}

dart_from_its_makers() {
  local os=linux arch=x64 folder=$COCODE_TOOLS/dart
  [[ $(uname -s) == Darwin ]] && os=macos
  [[ $(uname -m) =~ arm64|aarch64 ]] && arch=arm64
  local release=https://storage.googleapis.com/dart-archive/channels/stable/release/$DART_VERSION
  agree "the Dart SDK $DART_VERSION into $folder" || return 1
  system_package curl curl && system_package unzip unzip || return 1
  rm -rf "$folder" "$folder.part" && mkdir -p "$folder.part" &&
    curl -fL --progress-bar -o "$folder.part/sdk.zip" "$release/sdk/dartsdk-$os-$arch-release.zip" &&
    unzip -q "$folder.part/sdk.zip" -d "$folder.part" &&
    mv "$folder.part/dart-sdk" "$folder" && rm -r "$folder.part"
}

# Puts the pinned Dart SDK on PATH.
pinned_dart() {
  local folder=$COCODE_TOOLS/dart
  if [[ $(cat "$folder/version" 2>/dev/null) != "$DART_VERSION" ]]; then
    if have micromamba; then
      # The package omits this file, and the analyzer crashes without it.
      conda_tools dart "dart-sdk=$DART_VERSION" && echo "$DART_VERSION" >"$folder/version"
    else
      dart_from_its_makers
    fi || return 1
  fi
  PATH=$folder/bin:$PATH
}

# What confines commands on Linux. macOS has it built in.
confinement_tools() {
  [[ $(uname -s) == Linux ]] || return 0
  system_package bwrap bubblewrap && system_package fusermount3 fuse3 || return 1
  [[ -e /etc/mtab ]] && return 0
  agree "the link /etc/mtab, which FUSE needs" && as_root ln -s /proc/self/mounts /etc/mtab
}

# Programs that the tests run in the terminal pane, and a desktop with a Korean input method.
terminal_tools() {
  local program
  for program in vim less htop fish; do system_package "$program" "$program"; done
  system_package ps procps
  [[ $(uname -s) == Linux ]] || return 0
  have xfce4-terminal && have fcitx5 && have xdotool && have xvfb-run && return 0
  agree "Xvfb, xfce4-terminal and fcitx5 with apt-get" || return 1
  debian_packages xvfb xauth xdotool dbus-x11 fcitx5 fcitx5-hangul fcitx5-frontend-gtk3 \
    xfce4-terminal fonts-dejavu-core fonts-nanum
}

# Installs the real ACP agents, and names their folders in COCODE_TEST_AGENTS. They stay off PATH,
# where every test would find them.
acp_agents() {
  [[ $(uname -s) == Linux ]] || return 0
  local folder=$COCODE_TOOLS/agents node=$COCODE_TOOLS/node/bin
  if node -e 'process.exit(parseInt(process.versions.node) < 22 ? 1 : 0)' 2>/dev/null; then
    node=$(dirname "$(command -v node)")
  else
    conda_tools node nodejs=24 || return 1
  fi
  if [[ $(cat "$folder/.installed" 2>/dev/null) != "${ACP_AGENTS[*]}" ]]; then
    agree "${ACP_AGENTS[*]} into $folder" || return 1
    rm -rf "$folder"
    PATH=$node:$PATH npm install --prefix "$folder" --no-audit --no-fund --loglevel=error \
      "${ACP_AGENTS[@]}" || return 1
    echo "${ACP_AGENTS[*]}" >"$folder/.installed"
  fi
  export COCODE_TEST_AGENTS=$folder/node_modules/.bin:$node
}

# Puts the Neovim that the vim keymap is compared with on PATH.
pinned_neovim() {
  conda_tools neovim nvim=0.12.2 && PATH=$PATH:$COCODE_TOOLS/neovim/bin
}

# Puts ruff and mypy on PATH, with what the benchmarks import.
python_linters() {
  local folder=$COCODE_TOOLS/python
  if [[ ! -x $folder/bin/mypy ]]; then
    agree "ruff and mypy into $folder" || return 1
    system_package python3 python3
    python3 -c 'import ensurepip' 2>/dev/null || system_package ensurepip python3-venv
    python3 -m venv "$folder"
    "$folder/bin/pip" install -q mypy==2.5.0 ruff==0.17.8 -r benches/peers/requirements.txt
  fi
  PATH=$folder/bin:$PATH
}
