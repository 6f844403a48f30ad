Feature: A task reaches only the listed hosts and paths

  @AC-14
  Scenario: Both lists hold valid entries from the start
    Then allowed_hosts and write_exceptions hold valid entries

  @AC-14
  Scenario: A request to a listed host goes through
    Given the host H is in allowed_hosts
    And task T sends a request to the host H
    When task T runs
    Then the host H has had 1 request

  @AC-14
  Scenario: A request to another host is blocked, until the user allows it from the task
    Given the host H is in allowed_hosts
    And task T sends a request to the host X
    And task T2 sends a request to the host X
    When task T runs
    Then the host X has had 0 requests
    And the user is told of T that "Denied"
    When the user allows what task T was denied
    And task T2 runs
    Then the host X has had 1 request

  @AC-14
  Scenario: A file in the workspace can be changed
    Given the file "lib/a.dart" holds "old"
    And task T runs the command "echo new > lib/a.dart"
    When task T runs
    Then snapshot 1 of T takes "lib/a.dart" from "old" to "new"

  @AC-14
  Scenario: A file under write_exceptions can be changed
    Given the file "../home/cache/a" holds "old"
    And "~/cache" is in write_exceptions
    And task T runs the command "echo new > ~/cache/a"
    When task T runs
    Then "../home/cache/a" holds "new"

  @AC-14
  Scenario: A command cannot change any other file
    Given the file "../home/a" holds "old"
    And task T runs the command "echo new > ~/a"
    When task T runs
    Then "../home/a" holds "old"
    And the user is told of T that "home/a"

  @AC-14
  Scenario: Nor can the agent's own tools
    Given the file "../home/a" holds "old"
    And the agent of T writes "new" to "../home/a"
    When task T runs
    Then "../home/a" holds "old"
    And the agent of T was told "outside the workspace"
