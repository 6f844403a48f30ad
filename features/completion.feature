Feature: How a task is checked and completed

  Rule: By default only a person completes a task

    @AC-17 @AC-10
    Scenario: Passing the checks informs, and approval completes
      Given a Dart package
      And task T has the options "--checks build,analyze"
      And the agent of T writes sound Dart
      When task T runs
      And cocode is closed and opened again
      Then the completion_mode of T is "approve"
      And task T awaits approval of its completion
      And the user is told of T that "build passed"
      And the user is told of T that "analyze passed"
      When the user approves task T
      Then task T is completed

    @AC-17
    Scenario: Completing by the checks alone must be asked for
      Given a Dart package
      And task T has the options "--checks analyze --mode verify"
      And the agent of T writes sound Dart
      When task T runs
      Then task T is completed

  Rule: Only a code defect uses up one of the three retries

    @AC-07
    Scenario: Three failures are within the limit
      Given a Dart package
      And task T has the options "--checks analyze --mode verify"
      And the agent of T writes Dart with an error in 3 turns
      And the agent of T then writes sound Dart
      When task T runs
      Then the analyze results of T are "failed, failed, failed, passed"
      And every failed check of T is a "failure:code_defect"
      And the agent of T was told "lib/a.dart"
      And the retry_count of T is 3
      And task T is completed

    @AC-07 @AC-19
    Scenario: The fourth failure fails the task, with every attempt's edits in place
      Given a Dart package
      And task T has the options "--checks analyze --mode verify"
      And the agent of T writes Dart with an error in 4 turns
      When task T runs
      Then task T is failed
      And the retry_count of T is 4
      And the user is told of T that "no retry is left"
      And the model has no reply left but the last
      And the snapshots of T belong to the attempts "0, 1, 2, 3"

    @AC-07
    Scenario: A missing tool uses no retry, and the task is not verified
      Given a Dart package
      And no Dart SDK is installed
      And task T has the options "--checks analyze --mode verify"
      And the agent of T writes sound Dart
      When task T runs
      Then every failed check of T is a "failure:env_tool_unavailable"
      And the retry_count of T is 0
      And the attempt_no of T is 0
      And task T awaits approval of its completion
      And the user is told of T that "not verified"

    @AC-07
    Scenario: Three network failures use no retry
      Given a Dart package whose dependency needs a network that is down
      And task T has the options "--checks analyze --mode verify"
      And the agent of T writes sound Dart
      When task T runs
      Then the analyze results of T are "failed, failed, failed"
      And every failed check of T is a "failure:env_network_unreachable"
      And the retry_count of T is 0
      And task T awaits approval of its completion
