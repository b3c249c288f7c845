// pocld opens its port for other servers on every interface, whatever --address says. Preloaded, this keeps it on loopback.

#define _DEFAULT_SOURCE
#include <netinet/in.h>
#include <sys/syscall.h>
#include <unistd.h>

int bind(int socket, const struct sockaddr *any, socklen_t size) {
    if (any->sa_family != AF_INET) return syscall(SYS_bind, socket, any, size);
    struct sockaddr_in address = *(const struct sockaddr_in *)any;
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    return syscall(SYS_bind, socket, &address, sizeof address);
}
