name: dart_cli
description: A Dart command-line program
version: 0.1.0
vars:
  name:
    type: string
    prompt: The package's name
    default: my_tool
  description:
    type: string
    prompt: What it is for
    default: A Dart command-line program.
  tests:
    type: boolean
    prompt: Add a test? It needs package:test from pub.dev.
    default: false
