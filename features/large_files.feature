Feature: A Dart file of 100,000 lines takes input in order

  Each step's keys arrive in one write. How soon they show is measured by the benchmarks.

  Background:
    Given the user has opened a Dart file of 100000 lines

  @AC-15
  Scenario: Scrolling
    When the user scrolls 500 notches down and 100 up
    Then the first line on screen is line 1201, in colour
    When the user presses Ctrl+End, PageUp, Ctrl+Home, Ctrl+End
    Then the screen shows "value100000 "

  @AC-15
  Scenario: Moving the cursor
    When the user goes to line 50000
    And the user presses Down 300 times, Up 100 times, End, Left 2 times
    And the user types "7"
    And the user saves
    Then only line 50200 has changed, to "const value50200 = 71;"

  @AC-15
  Scenario: Many cursors
    When the user goes to line 70001
    And the user presses Ctrl+Shift+Down 999 times
    Then the screen shows "1000 cursors"
    When the user types "static "
    And the user saves
    Then only lines 70001 to 71000 have changed, and start with "static const "
