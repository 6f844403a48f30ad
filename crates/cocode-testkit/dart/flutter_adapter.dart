/// A stand-in for `flutter debug_adapter`, in front of Dart's own adapter, which Flutter's extends.
///
/// It adds what flutter_tools adds (lib/src/debug_adapters/flutter_adapter.dart, vmservice.dart
/// and run_hot.dart): the options of `flutter run`, the `flutter.appStarted` event, and the
/// `reloadSources` and `hotRestart` services, which print compile errors and fail without them.
/// Only `terminate` stops the app on its device, which here leaves `.dart_tool/stopped`.
library;

import 'dart:async';
import 'dart:convert';
import 'dart:io';

typedef Json = Map<String, dynamic>;

const devices = {'emulator-5554': 'Pixel 9', 'linux': 'Linux', 'chrome': 'Chrome'};

String? device;

Future<void> main(List<String> arguments) async {
  final adapter = await Process.start(Platform.resolvedExecutable, arguments);
  messages(stdin).listen((request) {
    if (request['command'] == 'terminate') File('.dart_tool/stopped').createSync();
    if (request['command'] != 'launch' ||
        translate(request['arguments'] as Json, isTest: arguments.contains('--test'))) {
      send(adapter.stdin, request);
    }
  });
  await for (final message in messages(adapter.stdout)) {
    if (message['body'] case {'type': 'VM'} && final Json vm when device == 'Chrome') {
      vm['targetCPU'] = 'Web';
    }
    send(stdout, message);
    if (message['event'] == 'dart.debuggerUris') {
      offerServices(message['body']['vmServiceUri'] as String);
    } else if (message['event'] == 'dart.serviceRegistered' &&
        message['body']['service'] == 'hotRestart') {
      event('flutter.appStarted', {});
    }
  }
  exit(0);
}

/// Turns the options of `flutter run` into definitions for the VM. False if it would refuse them.
bool translate(Json launch, {required bool isTest}) {
  final words = [...launch['toolArgs'], ...launch['args']].cast<String>();
  final definitions = <String>[];
  for (var index = 0; index < words.length; index++) {
    final [name, ...rest] = words[index].split('=');
    final value = rest.isEmpty ? words[++index] : rest.join('=');
    switch (name) {
      case '-d' || '--device-id':
        device = devices[value];
      case '--flavor':
        definitions.add('-DFLUTTER_APP_FLAVOR=$value');
      case '--dart-define':
        definitions.add('-D$value');
      default:
        return refuse('Could not find an option named "$name".');
    }
  }
  if (device == null) return refuse('More than one device connected; please specify a device.');
  say('Launching ${launch['program']} on $device in debug mode...');
  launch['toolArgs'] = [];
  if (isTest) return true;
  // The VM's own compiler loses the packages after a failed reload of an entry point in `lib`.
  final package = File('${launch['cwd']}/pubspec.yaml').readAsLinesSync().first.split(' ').last;
  final library = 'package:$package/${(launch['program'] as String).split('/lib/').last}';
  final entry = File('${launch['cwd']}/.dart_tool/entry.dart')
    ..writeAsStringSync("import '$library' as app; void main() => app.main([]);");
  launch.addAll({'program': entry.path, 'toolArgs': definitions, 'args': []});
  return true;
}

bool refuse(String reason) {
  say(reason);
  event('terminated', {});
  return false;
}

Future<void> offerServices(String uri) async {
  final socket = await WebSocket.connect(uri);
  final awaited = <String, Completer<Json>>{};
  Future<Json> call(String method, Json params) {
    final id = '${awaited.length}';
    socket.add(jsonEncode({'jsonrpc': '2.0', 'id': id, 'method': method, 'params': params}));
    return (awaited[id] = Completer()).future;
  }

  socket.listen((text) async {
    final message = jsonDecode(text as String) as Json;
    if (message['method'] == null) return awaited[message['id']]!.complete(message['result']);
    final isolate = (await call('getVM', {}))['isolates'][0]['id'];
    final options = {'isolateId': isolate, 'force': true, 'pause': message['params']['pause']};
    final report = await call('reloadSources', options);
    final restarts = message['method'] == 'hotRestart';
    final answer = <String, Object?>{'jsonrpc': '2.0', 'id': message['id']};
    if (report['success'] == true) {
      say(restarts ? 'Restarted application in 1ms.' : 'Reloaded 1 of 2 libraries in 1ms.');
      answer['result'] = {'type': 'Success'};
    } else {
      say(report['notices'][0]['message'] as String);
      final failure = restarts ? 'Unable to restart' : 'Unable to reload sources';
      answer['error'] = {'code': -32603, 'message': failure};
    }
    socket.add(jsonEncode(answer));
  });
  for (final service in ['reloadSources', 'hotRestart']) {
    await call('registerService', {'service': service, 'alias': 'Flutter Tools'});
  }
}

void say(String line) => event('output', {'category': 'console', 'output': '$line\n'});

void event(String name, Json body) =>
    send(stdout, {'seq': 0, 'type': 'event', 'event': name, 'body': body});

void send(IOSink sink, Json message) {
  final body = utf8.encode(jsonEncode(message));
  sink.add([...ascii.encode('Content-Length: ${body.length}\r\n\r\n'), ...body]);
}

Stream<Json> messages(Stream<List<int>> bytes) async* {
  final header = RegExp(r'^Content-Length: (\d+)\r\n(?:.+\r\n)*\r\n');
  var unread = '';
  await for (final block in bytes) {
    unread += latin1.decode(block);
    for (Match? found; (found = header.firstMatch(unread)) != null;) {
      final end = found!.end + int.parse(found[1]!);
      if (unread.length < end) break;
      yield jsonDecode(utf8.decode(latin1.encode(unread.substring(found.end, end)))) as Json;
      unread = unread.substring(end);
    }
  }
}
