Feature: An editor, a file tree and a terminal

  These run on a pty of the machine that runs the tests.

  @AC-03
  Scenario: All three are there at the start
    Given the file "lib/cart.dart" holds "int total = 0;"
    When the user starts cocode
    Then the screen shows "▸ lib"
    When the user presses Enter, Down, Enter
    Then the screen shows "int total = 0;"
    When the user types "final "
    And the user saves
    Then "lib/cart.dart" holds "final int total = 0;"
    When the user presses Ctrl+T
    And the user types "tr a-z A-Z < lib/cart.dart"
    And the user presses Enter
    Then the screen shows "FINAL INT TOTAL = 0;"
