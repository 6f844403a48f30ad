Feature: Stopping and rejecting a task
  Both end the task and leave its edits for me to keep or undo.

  Background:
    Given the file "lib/a.dart" holds "a0"
    And the file "test/a_test.dart" holds "t0"
    And the agent of T writes "a1" to "lib/a.dart"

  @AC-22
  Scenario: A stopped task keeps its edits until they are rolled back
    Given the agent of T writes "b1" to "lib/b.dart"
    And the agent of T writes "c1" to "lib/c.dart"
    And task T is in the middle of its turn
    When the user stops task T
    And the turn of T ends
    And cocode is closed and opened again
    Then task T is stopped
    And no file has changed
    And the diff of T adds "a1", "b1" and "c1" to "lib/a.dart", "lib/b.dart" and "lib/c.dart"
    When the user rolls task T back to its start
    Then "lib/a.dart" holds "a0"

  @AC-22
  Scenario: A task can be stopped while it is checked
    Given a Dart package
    And no Dart SDK is installed
    And the limit check_backoff is "1h"
    And the agent of T then writes sound Dart
    And task T has the options "--checks analyze"
    And task T has started
    And task T has reached verifying
    When the user stops task T
    Then task T is stopped

  @AC-23
  Scenario: Rejecting a completion
    Given task T has run
    When the user rejects task T
    Then task T is rejected
    And no file has changed
    And the diff of T adds "a1" to "lib/a.dart"
    When the user rolls task T back to its start
    Then "lib/a.dart" holds "a0"

  @AC-23
  Scenario: Rejecting a test change shows it and never applies it
    Given the agent of T writes "t1" to "test/a_test.dart"
    And task T has run
    When the user rejects task T
    Then task T is rejected
    And the diff of T adds "t1" and "a1" to "test/a_test.dart" and "lib/a.dart"
    And "test/a_test.dart" holds "t0"
