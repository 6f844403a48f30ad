Feature: What cocode leaves out

  The interface is every action of the table and every page of the command line's manual.

  @AC-04
  Scenario: There is no mode without a code view
    Then the interface offers "task.new" and nothing like "dreamer|no.?code|chat.?only|beginner"
    Given the file "lib/a.dart" holds "int total = 0;"
    When the user opens "lib/a.dart" and hides every pane
    Then the screen shows "int total = 0;"

  @AC-05
  Scenario: No project type but Dart and Flutter
    Then the interface offers "dart_cli" and nothing like "\b(python|javascript|typescript|node|rust|golang|java|react)\b"

  @AC-21
  Scenario: No task gets a worktree, or goes to another agent
    Then the interface offers "task.revise" and nothing like "work.?tree|hand.?(off|over)|reassign|transfer"
    Given task T has run
    Then "task revise 1 again --agent openai" is wrong usage

  @AC-21 @AC-12
  Scenario: Two tasks work in the one workspace at once
    Given the agent of T1 writes "one" to "lib/a.dart"
    And the agent of T2 writes "two" to "lib/b.dart"
    And task T1 is in the middle of its turn
    And task T2 is in the middle of its turn
    Then "lib/a.dart" holds "one"
    And "lib/b.dart" holds "two"
    And task T1 is running
    And task T2 is running

  @AC-24
  Scenario: Nothing adds a brick to a workspace
    Then the interface offers "brick" and nothing like "(add|apply|install)\W+(an?\W+)?brick|brick\W(add|apply)"
