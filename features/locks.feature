Feature: Two tasks never edit one file at once

  Background:
    Given the agent of T1 writes "one" to "lib/a.dart"
    And the agent of T2 writes "two" to "lib/a.dart"

  @AC-12
  Scenario: The second task waits, and goes on when the first has finished editing
    Given task T1 is in the middle of its turn
    When task T2 starts
    Then task T2 waits for "lib/a.dart"
    And task T1 holds the lock of "lib/a.dart"
    And "lib/a.dart" holds "one"
    When the turn of T1 ends
    And task T2 comes to rest
    Then snapshot 1 of T2 takes "lib/a.dart" from "one" to "two"

  @AC-12
  Scenario: A task that awaits approval holds no lock
    Given task T1 has run
    Then task T1 awaits approval of its completion
    And task T1 holds no lock
    When task T2 runs
    Then "lib/a.dart" holds "two"

  @AC-12
  Scenario: A shell command waits for the lock too
    Given task T1 is in the middle of its turn
    And task T3 runs the command "echo three > lib/a.dart"
    When task T3 starts
    Then task T3 waits for "lib/a.dart"
    When the turn of T1 ends
    And task T3 comes to rest
    Then snapshot 1 of T3 takes "lib/a.dart" from "one" to "three"

  @AC-18
  Scenario: A process that is killed in the middle of its edits frees its locks
    Given task T3 runs the command "mkdir lib; echo three > lib/a.dart; kill -KILL $$"
    When task T3 runs
    Then task T3 is failed
    And task T3 holds no lock
    When task T2 runs
    Then snapshot 1 of T2 takes "lib/a.dart" from "three" to "two"

  @AC-18
  Scenario: So does an ACP agent that is killed in the middle of its turn
    Given task T3 has an ACP agent that does "write lib/a.dart three\n" and "sh kill -KILL $PPID"
    When task T3 runs
    Then task T3 is failed
    And task T3 holds no lock
    Given task T2 has the options "--agent anthropic"
    When task T2 runs
    Then snapshot 1 of T2 takes "lib/a.dart" from "three" to "two"

  @AC-18
  Scenario: No lock outlives a killed engine
    Given task T1 is in the middle of its turn
    When the engine is killed
    Then task T1 is failed
    And the user is told of T1 that "interrupted"
    When task T2 runs
    Then "lib/a.dart" holds "two"
