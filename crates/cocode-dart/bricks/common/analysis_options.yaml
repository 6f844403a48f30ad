analyzer:
  language:
    strict-casts: true
    strict-inference: true
    strict-raw-types: true

linter:
  rules:
    - annotate_overrides
    - await_only_futures
    - camel_case_types
    - empty_catches
    - hash_and_equals
    - prefer_final_locals
    - unawaited_futures
    - unrelated_type_equality_checks
