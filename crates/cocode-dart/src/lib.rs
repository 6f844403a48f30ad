//! cocode-dart
