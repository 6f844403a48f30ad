name: dart_package
description: A Dart package
version: 0.1.0
vars:
  name:
    type: string
    prompt: The package's name
    default: my_package
  description:
    type: string
    prompt: What it is for
    default: A Dart package.
  tests:
    type: boolean
    prompt: Add a test? It needs package:test from pub.dev.
    default: false
