Feature: What the checks record, and for how long

  Rule: One run of the checks has a time limit

    @AC-08
    Scenario: A test that never ends is stopped, and the task fails
      Given a tested Dart package
      And the limit verification is "2s"
      And task T has the options "--checks test --mode verify"
      And the agent of T writes "int answer() { for (;;) {} }" to "lib/a.dart"
      When task T runs
      Then the checks of T are "test failure:timeout, integrity not run"
      And task T is failed
      And the retry_count of T is 0
      And the user is told of T that "test ran out of time"

    @AC-08
    Scenario: The limit is positive and finite with no settings at all
      Then the time limit of the checks is "10m"

    @AC-08
    Scenario Outline: The limit cannot be taken away
      Given the limit verification is "<time>"
      Then cocode refuses its settings, saying "above zero and under a year"

      Examples:
        | time     |
        | 0s       |
        | 100years |

  Rule: A task completes by itself only on a recorded pass

    @AC-09
    Scenario: Every method that has a target passes
      Given a tested Dart package
      And task T is checked in full and may complete by itself
      And the agent of T writes "int answer() => 6 * 7;" to "lib/a.dart"
      When task T runs
      Then the checks of T are "build passed, test passed, hot_reload no_target:no_debug_session, analyze passed"
      And the user is told of T that "test 1 passed"
      And task T is completed

    @AC-09
    Scenario: Integrity completes a task when the other four say why they have no target
      Given a Dart package
      And task T is checked in full and may complete by itself
      And the agent of T writes "[1, 2]" to "prices.json"
      When task T runs
      Then the checks of T are "build no_target:build_no_configured_target, test no_target:test_zero_collected"
      And the checks of T are "hot_reload no_target:no_debug_session, analyze no_target:file_not_analyzed"
      And the checks of T are "integrity passed"
      And task T is completed

    @AC-09
    Scenario: With no pass, a person decides
      Given a Dart package
      And task T is checked in full and may complete by itself
      And the agent of T writes "Notes" to "NOTES.md"
      When task T runs
      Then the checks of T are "integrity no_target:no_registered_parser"
      And task T awaits approval of its completion
      And the user is told of T that "no check covered its edits"

    @AC-09 @AC-07
    Scenario: Results pile up by attempt, and only the current attempt decides
      Given a Dart package
      And task T has the options "--checks analyze --mode verify"
      And the agent of T writes Dart with an error in 1 turn
      And the agent of T then writes sound Dart
      When task T runs
      Then the analyze records of T are "attempt 0 failed, count 1, exit 3; attempt 1 passed, count 0, exit 0"
      And the agent of T was told "lib/a.dart:1:17: error: A value of type 'String'"
      And the retry_count of T is 1
      And task T is completed

    @AC-09
    Scenario: A later change makes a result stale until the checks run again
      Given a Dart package
      And task T has the options "--checks build"
      And the agent of T writes sound Dart
      And task T has run
      When the person saves "lib/a.dart" with "int answer() => 43;"
      Then the user is told of T that "stale"
      When the user has task T checked again
      Then the build results of T are "passed, passed"
      And the user is not told of T that "stale"

  Rule: Raw output is in the Problems tab, and in memory only

    @AC-09
    Scenario: Each attempt's output can be read, and leads to its place
      Given a Dart package
      And task T has the options "--checks build --mode verify"
      And the agent of T writes Dart with an error in 4 turns
      And task T has run
      When the user starts cocode
      And the user zooms in on the problems
      Then the screen shows "Raw output is kept in memory only"
      And the screen shows "▾ attempt 3: build failed (1), exit code 254"
      And the screen shows "▸ attempt 0: build failed (1), exit code 254"
      When the user clicks on "attempt 3: build"
      Then the screen shows "▸ attempt 3: build"
      When the user clicks on "attempt 0: build"
      And the user clicks on "lib/a.dart:1:17: error: A value of type 'String'"
      Then the cursor shows just after "int answer() => "

    @AC-09
    Scenario: After a restart only the counts and exit codes are left
      Given a Dart package
      And task T has the options "--checks build --mode verify"
      And task T runs the command "echo 'int answer() => null;' > lib/a.dart"
      And task T has run
      When cocode is closed and opened again
      And the user starts cocode
      And the user zooms in on the problems
      Then the screen shows "The raw output was in an earlier session"
      And the screen shows "attempt 0: build failed (1), exit code 254"
      And history holds "exit_code", and nowhere "be returned from"

  Rule: In approve mode the checks only inform

    @AC-10
    Scenario: The user approves a command whose checks failed
      Given a Dart package
      And task T has the options "--checks build"
      And task T runs the command "echo 'int answer() => null;' > lib/a.dart"
      When task T runs
      Then task T awaits approval of its completion
      And the user is told of T that "build failed"
      When the user approves task T
      Then task T is completed

    @AC-10
    Scenario: The user skips checks that are still running
      Given a Dart package
      And the test command is "sleep 600"
      And task T has the options "--checks test"
      And the agent of T writes sound Dart
      And task T has started
      And task T has reached verifying
      When the user skips task T
      Then task T awaits approval of its completion
      And the checks of T are "test not run"
      And the user is told of T that "not verified"

  Rule: A failure counts against a task only if it goes away without the task's edits

    @AC-07
    Scenario: An old analyzer error that moves to another line
      Given a Dart package
      And the file "lib/a.dart" holds "int old() => 'wrong';"
      And task T has the options "--checks analyze --mode verify"
      And task T runs the command "{ echo 'int added() => 1;'; cat lib/a.dart; } > new; mv new lib/a.dart"
      When task T runs
      Then the checks of T are "analyze passed"
      And task T is completed

    @AC-07
    Scenario: Another task's half-finished edit
      Given a tested Dart package
      And the agent of Other writes "int answer() =>" to "lib/a.dart"
      And task Other is in the middle of its turn
      And task T is checked in full and may complete by itself
      And the agent of T writes "const mine = 1;" to "lib/mine.dart"
      When task T runs
      Then the checks of T are "build failure:preexisting, test failure:preexisting, analyze passed"
      And the retry_count of T is 0
      And task T awaits approval of its completion

    @AC-07
    Scenario: The person's mistake in the very lines that the task wrote
      Given a Dart package
      And task T has the options "--checks build"
      And the agent of T writes sound Dart
      And task T has run
      When the person saves "lib/a.dart" with "int answer() => null;"
      And the user has task T checked again
      Then the retry_count of T is 0
      And the user is told of T that "someone else has changed the same lines"
