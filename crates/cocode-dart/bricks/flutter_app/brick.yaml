name: flutter_app
description: A Flutter app
version: 0.1.0
vars:
  name:
    type: string
    prompt: The package's name
    default: my_app
  description:
    type: string
    prompt: What it is for
    default: A Flutter app.
