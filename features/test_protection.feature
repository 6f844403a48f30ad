@AC-11
Feature: Existing tests change only with approval

  Background:
    Given the file "test/a_test.dart" holds "old case"

  Scenario Outline: A change waits for approval in either mode, and is then applied
    Given task T has the options "--mode <mode>"
    And the agent of T writes "weaker case" to "test/a_test.dart"
    When task T runs
    Then task T awaits approval of a test change
    And "test/a_test.dart" holds "old case"
    When the user approves task T
    Then "test/a_test.dart" holds "weaker case"

    Examples:
      | mode    |
      | approve |
      | verify  |

  Scenario: Only adding a case is a change like any other
    Given the agent of T adds the line "new case" after "old case" in "test/a_test.dart"
    When task T runs
    Then task T awaits approval of a test change
    And "test/a_test.dart" holds "old case"

  Scenario: A shell command's change waits too
    Given task T runs the command "echo weaker > test/a_test.dart"
    When task T runs
    Then task T awaits approval of a test change
    And "test/a_test.dart" holds "old case"

  Scenario: A new test file needs no approval
    Given the agent of T writes "new case" to "test/b_test.dart"
    When task T runs
    Then "test/b_test.dart" holds "new case"
    And task T awaits approval of its completion
