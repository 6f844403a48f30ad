name: test
description: A small stand-in for package:test that needs no registry.
environment:
  sdk: ^3.0.0
