Feature: Choosing a back end, and noticing when it stops answering

  @AC-06
  Scenario: The built-in agent offers two providers
    Then cocode offers the providers "anthropic" and "openai"

  @AC-06
  Scenario Outline: A task runs on either provider
    Given task T has the options "--agent <provider>"
    And the agent of T writes "new" to "lib/a.dart"
    When task T runs
    Then "lib/a.dart" holds "new"
    And the agent_backend_kind of T is "cocode_agent"
    And the agent_backend_provider of T is "<provider>"

    Examples:
      | provider  |
      | anthropic |
      | openai    |

  @AC-20
  Scenario Outline: A task whose provider is unresponsive fails and says why
    Given the limit idle is "1s"
    And task T has the options "--agent <provider>"
    And the model of T then <breaks>
    When task T runs
    Then task T is failed
    And the user is told of T that "unresponsive"

    Examples:
      | provider  | breaks          |
      | anthropic | falls silent    |
      | openai    | falls silent    |
      | anthropic | refuses the key |
