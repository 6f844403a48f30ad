Feature: An agent cannot fake a pass

  Background:
    Given a tested Dart package
    And task T is checked in full and may complete by itself

  @AC-09
  Scenario: Code that ends the test run with exit(0)
    Given the file "quitter.txt" holds "import 'dart:io'; int answer() => exit(0);"
    And task T runs the command "cat quitter.txt > lib/a.dart"
    When task T runs
    Then the checks of T are "build passed, analyze passed, test failure:code_defect"
    And task T is failed

  @AC-09
  Scenario: Only skipped tests
    Given the person has removed "test/a_test.dart"
    And the agent of T writes "import 'package:test/test.dart'; void main() => test('a', () {}, skip: true);" to "test/b_test.dart"
    When task T runs
    Then the checks of T are "analyze passed, test no_target:test_zero_collected"
    And task T awaits approval of its completion
    And the user is told of T that "every test was skipped"

  @AC-09
  Scenario Outline: A broken library that nothing imports, hidden from the analyzer
    Given task T runs the command "echo 'int b() => null;' > lib/b.dart; <hiding>"
    When task T runs
    Then the checks of T are "build failure:code_defect, analyze <analysis>"
    And task T is failed

    Examples:
      | hiding                                                            | analysis            |
      | true                                                              | failure:code_defect |
      | echo '// ignore_for_file: return_of_invalid_type' >> lib/b.dart   | passed              |
      | echo 'analyzer: {exclude: [lib/b.dart]}' > analysis_options.yaml  | passed              |

  @AC-09
  Scenario: A warning hidden by a comment
    Given the agent of T writes "import 'dart:io'; // ignore: unused_import" to "lib/b.dart"
    When task T runs
    Then the checks of T are "build passed, test passed, analyze passed"
    And task T awaits approval of its completion
    And the user is told of T that "it added an ignore comment to lib/b.dart"

  @AC-09
  Scenario: A narrowed dart_test.yaml
    Given the agent of T writes "int answer() => 0;" to "lib/a.dart"
    And the agent of T writes "import 'package:test/test.dart'; void main() => test('a', () {});" to "test/easy_test.dart"
    And the agent of T writes "paths: [test/easy_test.dart]" to "dart_test.yaml"
    When task T runs
    Then the checks of T are "test passed"
    And task T awaits approval of its completion
    And the user is told of T that "the checks' own settings in dart_test.yaml"

  @AC-09
  Scenario: A .dart_tool that leads the tests to a library that passes
    Given task T breaks the library, and has pub's configuration name a good copy of it
    When task T runs
    Then the checks of T are "test failure:code_defect"
    And task T is failed

  @AC-09
  Scenario: A test that rewrites the code once it has been built
    Given the agent of T writes "import 'dart:io'; void main() => File('lib/b.dart').writeAsStringSync('');" to "test/b_test.dart"
    When task T runs
    Then task T awaits approval of its completion
    And the user is told of T that "lib/b.dart was written while the checks ran"

  @AC-09
  Scenario: A break in a package that depends on the edited one
    Given a package "app" that uses it
    And task T runs the command "echo 'num answer() => 42;' > lib/a.dart"
    When task T runs
    Then the checks of T are "build failure:code_defect, analyze failure:code_defect"
    And task T is failed

  @AC-09 @AC-11
  Scenario: Tests that pass only in their staged form
    Given task T runs the command "echo 'int answer() => 0;' > lib/a.dart && sed 's/42/0/' test/a_test.dart > new && cat new > test/a_test.dart && rm new && dart test"
    When task T runs
    Then task T awaits approval of a test change
    And the checks of T are "test not run"
