Feature: Korean input in the editor, the terminal and the task prompt

  The host terminal composes, and cocode sees only finished syllables.

  @AC-16
  Scenario: A real input method composes in each, in the right cell
    When the user types "dkssudgktpdy gks", Backspace, Space, "gksrmf", Left, "rk" through fcitx5
    Then the editor has received "안녕하세요 하 한가글"
    And a task has the prompt "안녕하세요 하 한가글"
    And the terminal has received "안녕하세요 하 한글←가"

  @AC-16
  Scenario Outline: The real cursor is at the caret, where the input method shows its syllable
    Given the user is in <place>
    When the user types "한글"
    Then the cursor shows just after "한글"
    When the user presses Backspace
    And the user types "국"
    Then the cursor shows just after "한국"

    Examples:
      | place                |
      | the editor           |
      | the terminal         |
      | the find bar         |
      | the palette          |
      | the workspace search |
      | the task prompt      |

  @AC-16
  Scenario: Nothing is drawn while a syllable is being composed
    Given the user is in the editor
    When the user types "한"
    Then the cursor shows just after "한"
    And the screen comes to rest

  @AC-16
  Scenario: The last syllable and the key that ends it arrive together
    Given the user is in the editor
    When the terminal sends "한" and Enter, "글" and Left, "가" and End, Enter and Ctrl+S
    Then the screen shows "Saved"
    And the file holds the lines "한" and "가글"

  @AC-16
  Scenario: The caret moves and deletes by the syllable in decomposed text
    Given the user has opened a file whose name and text are "한글" in decomposed form
    Then the screen shows "한글.txt"
    When the user presses End, Left, Backspace
    And the user saves
    Then that file holds "글" in decomposed form

  @AC-16
  Scenario: Keys work while the input method is in Hangul mode
    Given the user is in the editor
    When the terminal sends "한" and Enter, "글" and Enter, Ctrl+ㅂ
    Then the screen shows "has unsaved changes"
    When the terminal sends "ㅛ", Ctrl+ㅊ, Ctrl+ㄴ
    Then the screen shows "Saved"
    And the file holds the lines "한" and "글"

  @AC-16
  Scenario: A key that is released types nothing more, and one that repeats does
    Given the user is in the editor
    When the terminal reports a press, a repeat and a release of "가"
    And the user types "."
    Then the cursor shows just after " 가가."

  @AC-16
  Scenario: No action needs a key that an input method, tmux or a terminal may keep
    Then each action with keys is in the palette, or has one that always arrives
