/// Runs each test file in an isolate of this process, as the real runner does, and reports in
/// its JSON protocol. Of `dart_test.yaml` it knows `paths: [a, b]`, and of the options
/// `--file-reporter=json:PATH`, `-r json` and `--name PATTERN`.
library;

import 'dart:convert';
import 'dart:io';
import 'dart:isolate';

final clock = Stopwatch()..start();
RandomAccessFile? report;
var printsEvents = false;
var names = '';
var nextId = 0;
var passed = 0, skipped = 0, failed = 0;

void emit(String type, Map<String, Object?> fields) {
  final event = {...fields, 'type': type, 'time': clock.elapsedMilliseconds};
  report?.writeStringSync('${jsonEncode(event)}\n');
  if (printsEvents) print(jsonEncode(event));
}

void say(String text) => printsEvents ? null : print(text);

void progress(String text) =>
    say('00:00 +$passed${skipped > 0 ? ' ~$skipped' : ''}${failed > 0 ? ' -$failed' : ''}: $text');

Future<void> main(List<String> given) async {
  final args = [...given];
  String? take(String option) {
    final index = args.indexOf(option);
    return index < 0 ? null : (args..removeAt(index)).removeAt(index);
  }

  printsEvents = take('-r') == 'json';
  names = take('--name') ?? '';
  const option = '--file-reporter=json:';
  for (final arg in args.where((arg) => arg.startsWith(option))) {
    report = File(arg.substring(option.length)).openSync(mode: FileMode.write);
  }
  final files = testFiles(args.where((arg) => !arg.startsWith('-')).toList());
  emit('start', {'protocolVersion': '0.1.1', 'runnerVersion': '0.0.0', 'pid': pid});
  emit('allSuites', {'count': files.length});
  for (final file in files) {
    await Suite(file).run();
  }
  emit('done', {'success': failed == 0});
  if (passed + skipped + failed == 0) {
    stderr.writeln('No tests were found.');
    exit(79);
  }
  progress(switch ((failed, passed)) {
    (> 0, _) => 'Some tests failed.',
    (_, 0) => 'All tests skipped.',
    _ => 'All tests passed!',
  });
  exit(failed == 0 ? 0 : 1);
}

List<String> testFiles(List<String> named) {
  final options = File('dart_test.yaml');
  final text = options.existsSync() ? options.readAsStringSync() : '';
  final configured = RegExp(r'paths: \[(.*)\]').firstMatch(text)?[1]?.split(', ');
  if (named.isEmpty && configured == null && !Directory('test').existsSync()) {
    stderr.writeln('No test files were passed and the default "test/" directory doesn\'t exist.');
    exit(65);
  }
  return [
    for (final path in named.isEmpty ? configured ?? ['test'] : named)
      if (Directory(path).existsSync())
        ...Directory(path)
            .listSync(recursive: true)
            .map((entry) => entry.path)
            .where((path) => path.endsWith('_test.dart'))
      else
        path,
  ]..sort();
}

class Suite {
  Suite(this.path);

  final String path;
  final id = nextId++;
  final groupId = nextId++;
  var testId = 0;
  var result = 'success';

  Future<void> run() async {
    emit('suite', {
      'suite': {'id': id, 'platform': 'vm', 'path': path},
    });
    start('loading $path', [], null);
    final steps = ReceivePort();
    try {
      await spawn(steps.sendPort);
      await for (final step in steps.takeWhile((step) => step != null)) {
        if (step case [final String error, final String stack]) throw RemoteError(error, stack);
        follow(step as Map<Object?, Object?>);
      }
    } catch (error) {
      final text = '$error'.replaceFirst(RegExp('^IsolateSpawnException: [^:]*: '), '');
      fail('Failed to load "$path":\n$text', '', isFailure: false);
      end();
    }
    steps.close();
  }

  Future<void> spawn(SendPort steps) async {
    final folder = Directory.systemTemp.createTempSync('suite');
    final entry = File('${folder.path}/entry.dart')
      ..writeAsStringSync('''
        import 'package:test/test.dart';
        import '${File(path).absolute.uri}' as suite;
        void main(List<String> names, dynamic runner) => runSuite(suite.main, names[0], runner);
      ''');
    try {
      final packages = await Isolate.packageConfig;
      await Isolate.spawnUri(
        entry.uri,
        [names],
        steps,
        onExit: steps,
        onError: steps,
        packageConfig: packages,
      );
    } finally {
      folder.deleteSync(recursive: true);
    }
  }

  void follow(Map<Object?, Object?> step) {
    switch (step['step']) {
      case 'loaded':
        end(hidden: true);
        emit('group', {
          'group': {'id': groupId, 'suiteID': id, 'parentID': null, 'name': ''},
        });
      case 'start':
        start('${step['name']}', [groupId], step['line']);
      case 'error':
        fail('${step['error']}', '${step['stack']}', isFailure: step['isFailure'] == true);
      case 'end':
        end(skip: step['skipped'] == true);
    }
  }

  void start(String name, List<int> groups, Object? line) {
    testId = nextId++;
    result = 'success';
    progress(name);
    final place = {'line': line, 'column': line == null ? null : 3};
    emit('testStart', {
      'test': {'id': testId, 'name': name, 'suiteID': id, 'groupIDs': groups, ...place},
    });
  }

  void fail(String error, String stack, {required bool isFailure}) {
    result = isFailure ? 'failure' : 'error';
    say(error);
    emit('error', {'testID': testId, 'error': error, 'stackTrace': stack, 'isFailure': isFailure});
  }

  void end({bool skip = false, bool hidden = false}) {
    if (result != 'success') {
      failed++;
    } else if (!hidden) {
      skip ? skipped++ : passed++;
    }
    emit('testDone', {'testID': testId, 'result': result, 'skipped': skip, 'hidden': hidden});
  }
}
