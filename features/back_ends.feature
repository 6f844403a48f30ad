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

  @AC-06
  Scenario: A task runs on an external ACP agent
    Given task T has an ACP agent that does "write lib/a.dart new\n" and "sh echo direct > lib/b.dart"
    When task T runs
    Then the diff of T adds "new" and "direct" to "lib/a.dart" and "lib/b.dart"
    And the agent_backend_kind of T is "cocode_acp"
    And task T awaits approval of its completion

  @AC-20
  Scenario Outline: A task whose ACP agent is unresponsive fails and says why
    Given the limit idle is "2s"
    And task T has an ACP agent that does "<step>"
    When task T runs
    Then task T is failed
    And the user is told of T that "unresponsive"
    And the user is told of T that "<cause>"

    Examples:
      | step   | cause              |
      | exit 3 | exited with code 3 |
      | wait   | silent             |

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
