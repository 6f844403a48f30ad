Feature: A new workspace is made from a brick, whole or not at all

  Rule: Dart and Flutter are the only project types, and any file can be edited

    @AC-05
    Scenario: No other language is on offer
      When the user makes "shop" from the brick "python"
      Then it is refused, saying "none of dart_cli, dart_package, flutter_app"

    @AC-05
    Scenario: An agent edits a file that is not Dart
      Given a Dart package
      And the file "android/build.gradle" holds "minSdk 21"
      And the agent of T writes "minSdk 24" to "android/app.gradle"
      And the agent of T adds the line "targetSdk 35" after "minSdk 21" in "android/build.gradle"
      When task T runs
      Then the diff of T adds "minSdk 24" and "targetSdk 35" to "android/app.gradle" and "android/build.gradle"

  Rule: Scaffolding is all or nothing

    @AC-13
    Scenario Outline: A built-in brick makes a project that works
      When the user makes "My Shop" from the brick "<brick>"
      Then the applied_bricks of "My Shop" are "<brick>"
      And the package in "My Shop" is formatted, resolves and analyses clean
      And "dart run <program>" in "My Shop" prints "Hello, world!"

      Examples:
        | brick        | program           |
        | dart_cli     | :my_shop          |
        | dart_package | example/main.dart |

    @AC-13
    Scenario: A brick fails after some of its files are written
      Given the brick "local" has the file "README.md"
      And the brick "local" has the file "lib/a.dart"
      And the brick "local" has the file "{{#lowerCase}}LIB{{/lowerCase}}/a.dart/b.dart"
      When the user makes "apps/shop" from the brick "local"
      Then it is refused, saying "cannot write lib/a.dart/b.dart"
      And no file has changed

    @AC-13
    Scenario: A path leaves the new folder
      Given the brick "local" has the file "README.md"
      And the brick "local" has the file "{{#lowerCase}}..{{/lowerCase}}/outside.txt"
      When the user makes "shop" from the brick "local"
      Then it is refused, saying "`../outside.txt` is no path inside the new folder"
      And no file has changed

  Rule: A brick is never added to a workspace that exists

    @AC-24
    Scenario: A second brick
      When the user makes "shop" from the brick "dart_cli"
      And the user makes "shop" from the brick "dart_package"
      Then it is refused, saying "shop is not empty"
      And no file has changed
      And the applied_bricks of "shop" are "dart_cli"
