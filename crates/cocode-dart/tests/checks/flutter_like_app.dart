import 'dart:convert';
import 'dart:developer';
import 'dart:io';

import 'package:shop/cart.dart';

void build() {
  try {
    total();
  } catch (error) {
    postEvent('Flutter.Error', {
      'description': 'Exception caught by widgets library',
      'properties': [
        {'level': 'summary', 'description': '$error'},
      ],
      'errorsSinceReload': 0,
      'renderedErrorText': 'The following was thrown building Cart:\n$error',
    });
  }
}

Future<void> main() async {
  final address = (await Service.getInfo()).serverWebSocketUri;
  final vm = await WebSocket.connect('$address');
  void send(Map<String, Object?> message) => vm.add(jsonEncode({'jsonrpc': '2.0', ...message}));
  void call(String method, Object? params) =>
      send({'id': method, 'method': method, 'params': params});

  Object? asker;
  call('streamListen', {'streamId': 'Extension'});
  await for (final text in vm) {
    switch (jsonDecode('$text')) {
      case {'id': 'streamListen'}:
        build();
      case {'method': 'streamNotify'} when asker == null:
        call('registerService', {'service': 'reloadSources', 'alias': 'Flutter Tools'});
      case {'id': 'registerService'}:
        print('ready');
      case {'method': 'reloadSources', 'id': final id, 'params': final params}:
        asker = id;
        call('reloadSources', params);
      case {'id': 'reloadSources', 'result': {'success': true}}:
        print('the tool reloaded');
        build();
        send({
          'id': asker,
          'result': {'type': 'Success'},
        });
      case {'id': 'reloadSources'}:
        send({
          'id': asker,
          'error': {'code': -32603, 'message': 'Unable to reload sources'},
        });
    }
  }
}
