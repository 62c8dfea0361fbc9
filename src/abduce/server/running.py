"""Starting the server."""

import os
import socket
from contextlib import suppress

from abduce.core.errors import AbduceError, InputError, require_extra
from abduce.core.options import accept_options
from abduce.core.progress import log_info
from abduce.server.settings import TOKEN_VARIABLE, ServeOptions

_MIN_TOKEN_LENGTH = 16


@accept_options(ServeOptions)
def serve(options: ServeOptions) -> None:
    """Serve until interrupted. Any `host` but loopback needs a `token`, which by default is $ABDUCE_TOKEN."""
    require_extra("serve", "fastapi", "uvicorn")
    import uvicorn

    from abduce.server.app import create_app
    from abduce.server.middleware import is_loopback
    from abduce.server.service import Service

    host, port, token = options.host, options.port, options.token or os.environ.get(TOKEN_VARIABLE) or None
    if not is_loopback(host) and len(token or "") < _MIN_TOKEN_LENGTH:
        remedy = f"Put a secret of at least {_MIN_TOKEN_LENGTH} characters in ${TOKEN_VARIABLE}."
        raise InputError(f"{host} can be reached from other machines, so it needs a token", remedy=remedy)
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise AbduceError(
            f"cannot listen on {host}:{port}: {error.strerror}", remedy="Choose another --port."
        ) from None
    with listener, suppress(KeyboardInterrupt):
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        service = Service.load(options)
        app = create_app(service, hosts=[host, *options.allow_hosts], token=token)
        log_info(f"Uploaded graphs and decisions are kept in {service.workspace_location.directory}")
        log_info(f"Serving on http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/")
        config = uvicorn.Config(app, log_level="warning", server_header=False, timeout_graceful_shutdown=2)
        uvicorn.Server(config).run([listener])
