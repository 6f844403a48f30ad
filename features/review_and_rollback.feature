Feature: Reviewing and rolling back an agent's edits
  Whatever an agent did while I was away, I can read it and undo it.

  Background:
    Given the file "lib/a.dart" holds "a0"
    And the file "lib/b.dart" holds "b0"

  Rule: Every edit is a snapshot, and shows in the task's diff

    @AC-01
    Scenario: A task shows the diff of every file that it changed
      Given the agent of T writes "a1" to "lib/a.dart"
      And the agent of T writes "b1" to "lib/b.dart"
      When task T runs
      Then the diff of T adds "a1" and "b1" to "lib/a.dart" and "lib/b.dart"
      And snapshot 1 of T takes "lib/a.dart" from "a0" to "a1"
      And snapshot 2 of T takes "lib/b.dart" from "b0" to "b1"

    @AC-01
    Scenario: A running task shows its diff so far
      Given the agent of T writes "a1" to "lib/a.dart"
      And task T is in the middle of its turn
      Then task T is running
      And the diff of T adds "a1" to "lib/a.dart"

    @AC-01
    Scenario: A task with no edits has an empty diff
      When task T runs
      Then task T has an empty diff
      And the user is told of T that "it made no edit"

    @AC-01
    Scenario: The person's own edit is no snapshot
      Given task T is in the middle of its turn
      When the person saves "lib/a.dart" with "mine"
      And the turn of T ends
      Then the snapshots of T in effect are ""

  Rule: A rollback is whole or does not happen

    Background:
      Given the agent of T writes "a1" to "lib/a.dart"
      And the agent of T writes "b2" to "lib/b.dart"
      And the agent of T writes "a3" to "lib/a.dart"
      And task T has run

    @AC-02
    Scenario: Rolling back to a snapshot undoes the later ones together
      When the user rolls task T back to snapshot 1
      Then "lib/a.dart" holds "a1"
      And "lib/b.dart" holds "b0"
      And the snapshots of T in effect are "1"
      And task T awaits approval of its completion

    @AC-02
    Scenario: Rolling back to the start undoes the first edit too
      When the user rolls task T back to its start
      Then "lib/a.dart" holds "a0"
      And "lib/b.dart" holds "b0"
      And the snapshots of T in effect are ""
      And task T is rolled_back

    @AC-02
    Scenario: A file that the person has edited since is a conflict
      Given the person has saved "lib/a.dart" with "mine"
      When the user rolls task T back to snapshot 3
      Then "lib/a.dart" is shown as the only conflict
      And no file has changed

    @AC-02
    Scenario: One conflict keeps every file as it is
      Given the person has saved "lib/b.dart" with "mine"
      When the user rolls task T back to its start
      Then "lib/b.dart" is shown as the only conflict
      And no file has changed

  Rule: A failed task's edits are neither dropped nor accepted

    @AC-19
    Scenario: A failed task keeps its edits, its diff and its rollback
      Given the agent of T writes "a1" to "lib/a.dart"
      And the model of T then refuses the key
      When task T runs
      And cocode is closed and opened again
      Then task T is failed
      And "lib/a.dart" holds "a1"
      And the diff of T adds "a1" to "lib/a.dart"
      When the user rolls task T back to its start
      Then "lib/a.dart" holds "a0"
