// Preloaded on Linux, this makes the C library answer as macOS does where tvault could tell the difference.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <termios.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))
#define STARTS(text, prefix) (strncmp(text, prefix, sizeof prefix - 1) == 0)
#define LAST_ARGUMENT(after) ({ va_list list; va_start(list, after); long last = va_arg(list, long); va_end(list); last; })

// The pseudo-terminal that this process opened last.
static int master = -1, slave = -1;

// What is in /dev/fd has the device number of devfs, and not that of the open file.
int stat(const char *path, struct stat *info) {
  int result = REAL(stat)(path, info);
  if (STARTS(path, "/dev/fd/")) info->st_dev = 0xdef5;
  return result;
}
int stat64(const char *path, struct stat64 *info) { return stat(path, (struct stat *)info); }

int posix_openpt(int flags) {
  slave = -1;
  return master = REAL(posix_openpt)(flags);
}

// There is no /proc.
int open64(const char *path, int flags, ...) {
  if (STARTS(path, "/proc/")) return errno = ENOENT, -1;
  int fd = REAL(open64)(path, flags, LAST_ARGUMENT(flags));
  if (STARTS(path, "/dev/pts/") && master != -1 && slave == -1) slave = fd;
  return fd;
}

// Nor is there a /dev/shm, or a file in memory.
int access(const char *path, int mode) { return STARTS(path, "/dev/shm") ? (errno = ENOENT, -1) : REAL(access)(path, mode); }
int memfd_create(const char *name, unsigned flags) { return errno = ENOSYS, -1; }

// A master cannot be made non-blocking until its slave is open, and a pipe cannot be made larger.
int fcntl(int fd, int command, ...) {
  if (command == F_SETFL && fd == master && slave == -1) return errno = ENOTTY, -1;
  if (command == F_SETPIPE_SZ) return errno = EINVAL, -1;
  return REAL(fcntl)(fd, command, LAST_ARGUMENT(command));
}

// TIOCSIG discards unread output, unless NOFLSH is set.
int ioctl(int fd, unsigned long request, ...) {
  struct termios modes;
  if (request == TIOCSIG && tcgetattr(fd, &modes) == 0 && !(modes.c_lflag & NOFLSH)) tcflush(fd, TCIFLUSH);
  return REAL(ioctl)(fd, request, LAST_ARGUMENT(request));
}

// So does closing the slave. Node closes by a direct system call.
long syscall(long number, ...) {
  va_list list;
  long a[6];
  va_start(list, number);
  for (int index = 0; index < 6; index++) a[index] = va_arg(list, long);
  va_end(list);
  if (number == SYS_close && slave != -1 && (int)a[0] == slave) tcflush(master, TCIFLUSH);
  return REAL(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}
