// A C program's ticks show at its metrics endpoint, and a scraper that hangs up does it no harm.

#define _POSIX_C_SOURCE 200809L
#include <arpa/inet.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "check.h"

int main(void) {
    // Whatever runs the test may have handed on an ignored SIGPIPE.
    signal(SIGPIPE, SIG_DFL);

    // The system picks a port. While this socket holds it, the library can't have it.
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int holder = socket(AF_INET, SOCK_STREAM, 0);
    assert(bind(holder, (struct sockaddr *)&address, size) == 0 && listen(holder, 1) == 0);
    assert(getsockname(holder, (struct sockaddr *)&address, &size) == 0);
    char text[32];
    snprintf(text, sizeof text, "127.0.0.1:%d", ntohs(address.sin_port));
    FAILS(ninegrid_serve_metrics(text, &error), NINEGRID_METRICS_ERROR, text);
    close(holder);

    // An engine that started earlier is served too.
    World world = open_world(WORLD);
    OK(ninegrid_serve_metrics(text, &error));
    for (int i = 0; i < 3; i++) tick(&world);

    // The first answer resets the connection, and the next is written to a closed socket.
    const char *request = "GET /metrics HTTP/1.1\r\n\r\n";
    for (int i = 0; i < 200; i++) {
        int hasty = socket(AF_INET, SOCK_STREAM, 0);
        assert(connect(hasty, (struct sockaddr *)&address, size) == 0);
        assert(dprintf(hasty, "%s%s%s%s", request, request, request, request) > 0);
        close(hasty);
    }

    int client = socket(AF_INET, SOCK_STREAM, 0);
    assert(connect(client, (struct sockaddr *)&address, size) == 0);
    assert(dprintf(client, "GET /metrics HTTP/1.0\r\n\r\n") > 0);
    static char page[1 << 20];
    FILE *reply = fdopen(client, "r");
    assert(fread(page, 1, sizeof page - 1, reply) > 0 && fclose(reply) == 0);
    assert(strstr(page, "\nninegrid_ticks_total{engine=\"default\"} 3\n"));
    close_world(&world);
}
