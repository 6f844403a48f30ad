#!/bin/sh
# A stand-in for `flutter`. Its commands, options, messages and exit codes follow flutter_tools
# (lib/src/commands/: packages.dart, build_bundle.dart, test.dart, devices.dart); the Dart SDK
# does the work.
set -u
FLUTTER_ROOT=$(cd "$(dirname "$0")/.." && pwd)
export FLUTTER_ROOT
dart=$FLUTTER_ROOT/bin/cache/dart-sdk/bin/dart
: >"$FLUTTER_ROOT/bin/cache/lockfile" || exit 1

stop() {
  echo "$2" >&2
  exit "$1"
}

unknown() {
  stop 64 "Could not find an option named \"$1\"."
}

pub_get() {
  for option; do
    case $option in
    --offline | --enforce-lockfile | --no-example) ;;
    *) unknown "$option" ;;
    esac
  done
  exec "$dart" pub get "$@"
}

build_bundle() {
  target=lib/main.dart assets=build/flutter_assets
  for option; do
    case $option in
    --target=*) target=${option#*=} ;;
    --asset-dir=*) assets=${option#*=} ;;
    --debug | --no-pub | --depfile=*) ;;
    *) unknown "$option" ;;
    esac
  done
  [ -f "$target" ] || stop 1 "Target file \"$target\" not found."
  # A bundle is for Android unless told otherwise, and native code needs that platform's compiler.
  [ ! -f hook/build.dart ] || stop 1 "Target build_hooks failed: Error: Android SDK could not be found.
Failed to build bundle."
  mkdir -p "$assets"
  "$dart" compile kernel --packages=.dart_tool/package_config.json \
    --output="$assets/kernel_blob.bin" "$target" ||
    stop 1 "Target kernel_snapshot_program failed: Exception
Failed to build bundle."
}

run_tests() {
  report=
  for option; do
    case $option in
    --file-reporter=json:*) report=${option#*:} ;;
    --no-pub | --reporter=expanded) ;;
    *) unknown "$option" ;;
    esac
  done
  [ -d test ] || stop 1 'Test directory "test" not found.'
  # Flutter names test files by their full paths, and words a compile error in its own way.
  "$dart" test "--file-reporter=json:$report.plain" "$PWD/test"
  status=$?
  sed 's|Failed to load \\"\([^"]*\)\\":\\n|&Compilation failed for testPath=\1: |' \
    "$report.plain" >"$report"
  exit $status
}

list_devices() {
  cat <<'END'
Waiting for another flutter command to release the startup lock...
[
  {"name": "Linux", "id": "linux", "isSupported": true, "targetPlatform": "linux-x64"},
  {"name": "Pixel 9", "id": "emulator-5554", "isSupported": true, "targetPlatform": "android-arm64"},
  {"name": "Chrome", "id": "chrome", "isSupported": true, "targetPlatform": "web-javascript"},
  {"name": "Nexus 4", "id": "0a1b", "isSupported": false, "targetPlatform": "android-arm"}
]
END
}

[ -f pubspec.yaml ] || stop 1 "Error: No pubspec.yaml file found."
case "$*" in
"pub get"*) shift 2 && pub_get "$@" ;;
"build bundle"*) shift 2 && build_bundle "$@" ;;
"devices --machine") list_devices ;;
debug_adapter*) exec "$dart" "$FLUTTER_ROOT/bin/adapter.dart" "$@" ;;
test*) shift && run_tests "$@" ;;
*) stop 64 "Could not find a command named \"$1\"." ;;
esac
