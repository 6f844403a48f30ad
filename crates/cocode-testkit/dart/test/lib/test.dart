/// The part of package:test that cocode's own tests use.
library;

import 'dart:async';
import 'dart:isolate';

typedef _Case = ({String name, FutureOr<void> Function() body, bool skip, int? line});

final _cases = <_Case>[];
var _prefix = '';

class TestFailure implements Exception {
  TestFailure(this.message);

  final String message;

  @override
  String toString() => message;
}

void test(String name, FutureOr<void> Function() body, {Object? skip}) {
  final caller = RegExp(r'#1 .*?:(\d+):\d+\)').firstMatch('${StackTrace.current}');
  final line = int.tryParse(caller?[1] ?? '');
  _cases.add((name: '$_prefix$name', body: body, skip: (skip ?? false) != false, line: line));
}

void group(String name, void Function() body) {
  final outer = _prefix;
  _prefix = '$outer$name ';
  body();
  _prefix = outer;
}

void expect(Object? actual, Object? expected) {
  if (actual != expected) throw TestFailure('Expected: <$expected>\n  Actual: <$actual>\n');
}

/// Runs one file's tests in this isolate and tells the runner of each step.
Future<void> runSuite(void Function() declare, String names, SendPort runner) async {
  declare();
  runner.send({'step': 'loaded'});
  for (final (:name, :body, :skip, :line) in _cases.where((it) => it.name.contains(RegExp(names)))) {
    runner.send({'step': 'start', 'name': name, 'line': line});
    try {
      if (!skip) await body();
    } catch (error, stack) {
      final isFailure = error is TestFailure;
      runner.send({'step': 'error', 'error': '$error', 'stack': '$stack', 'isFailure': isFailure});
    }
    runner.send({'step': 'end', 'skipped': skip});
  }
  Isolate.exit();
}
