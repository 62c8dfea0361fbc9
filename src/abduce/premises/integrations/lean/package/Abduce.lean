module

public meta import Abduce.Export
public meta import Abduce.Tactic

/-! Importing this module registers abduce as the library suggestion engine, and adds the tactic `abduce`. -/

set_library_suggestions Abduce.selector
