Feature: A running app is reloaded with the task's edits, and watched

  Background:
    Given a Dart package whose app is running and linked to task T
    And task T has the options "--checks hot_reload --mode verify"

  @AC-09 @AC-07
  Scenario: A compile error is the agent's to fix, and a clean reload completes the task
    Given the agent of T writes Dart with an error in 1 turn
    And the agent of T then writes sound Dart
    When task T runs
    Then the hot_reload results of T are "failed, passed"
    And the agent of T was told "lib/a.dart:1:17: error"
    And the app prints "the answer is 42"
    And task T is completed

  @AC-09 @AC-07
  Scenario: An error that comes after a successful reload, and ends the app
    Given the agent of T writes "var calls = 0; int answer() => ++calls < 5 ? 1 : throw StateError('late');" to "lib/a.dart"
    And the agent of T ends its turn
    And the agent of T then writes sound Dart
    When task T runs
    Then the hot_reload results of T are "failed, no_target"
    And the agent of T was told "unhandled exception: Bad state: late"
    And task T awaits approval of its completion
    And the user is told of T that "hot reload was not checked"
