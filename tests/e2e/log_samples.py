"""A few lines of each layout, written for these tests, and what they hold.

Each has a routine line whose message says "error", which must not count as one.
"""

from dataclasses import dataclass, field

USUAL = {"INFO": 1, "ERROR": 1}


@dataclass
class Sample:
    format: str
    text: str
    levels: dict
    pattern: str  # the first
    first_time: str | None = "2026-03-01 09:30:00"  # or its end, where the log has no years
    codes: dict = field(default_factory=dict)
    exceptions: dict = field(default_factory=dict)


SAMPLES = {
    "log4j": Sample(
        "text",
        "2026-03-01 09:30:00,120 INFO  [pool 1] com.shop.Cart: ERROR page was shown\n"
        "2026-03-01 09:30:02,004 ERROR [pool 2] com.shop.Cart: E1042 cart 77 is locked\n"
        "java.lang.IllegalStateException: locked\n"
        "\tat com.shop.Cart.add(Cart.java:31)\n"
        "Caused by: java.io.IOException: ERROR on disk\n"
        "\t... 4 more\n",
        USUAL,
        "E1042 cart <*> is locked",
        codes={"E1042": 1},
        exceptions={"java.lang.IllegalStateException": 1, "java.io.IOException": 1},
    ),
    "logback_thread_named_error": Sample(
        "text",
        "09:30:00.120 [main] INFO  c.s.App - up\n09:30:00.220 [main] INFO  c.s.App - ready\n"
        "09:30:01.000 [error] INFO  c.s.App - handler is idle\n"
        "09:31:00.000 [main] WARN  c.s.Pool - 9 of 10 in use\n",
        {"INFO": 3, "WARN": 1},
        "<*> of <*> in use",
        "09:30:00",
    ),
    "spring": Sample(
        "text",
        "2026-03-01T09:30:00.120+01:00  INFO 4021 --- [   main] c.s.App    : error count is 0\n"
        "2026-03-01T09:30:05.120+01:00 ERROR 4021 --- [exec-10] c.s.Orders : ORA-00942: no table\n",
        USUAL,
        "ORA-00942: no table",
        codes={"ORA-00942": 1},
    ),
    "level_first": Sample(
        "text",
        "INFO  [main] 2026-03-01 09:30:00,120 Daemon.java:88 - ERROR handler set\n"
        "ERROR [Flush:2] 2026-03-01 09:30:09,120 Store.java:12 - flush of /var/t1 failed\n",
        USUAL,
        "flush of <*> failed",
    ),
    "padded_levels": Sample(
        "text",
        "    INFO 2026-03-01 09:30:00 error drill\nCRITICAL 2026-03-01 09:30:01 out of memory\n",
        {"INFO": 1, "CRITICAL": 1},
        "out of memory",
    ),
    "python": Sample(
        "text",
        "2026-03-01 09:30:00,120 - shop.api - INFO - no error so far\n"
        "2026-03-01 09:30:01,120 - root - CRITICAL - user 'ana' has no cart\n"
        'Traceback (most recent call last):\n  File "api.py", line 3, in get\n'
        "    ERROR = carts[user]\nKeyError: 'ana'\n",
        {"INFO": 1, "CRITICAL": 1},
        "user '<*>' has no cart",
        exceptions={"KeyError": 1},
    ),
    "python_default": Sample(
        "text",
        "INFO:root:error budget is fine\nWARNING:root:[Errno 111] refused\nError: thrown\n",
        {"INFO": 1, "WARNING": 1},
        "root:[Errno 111] refused",
        None,
        codes={"111": 1},
        exceptions={"Error": 1},
    ),
    "apache_error": Sample(
        "text",
        "[Sun Mar 01 09:30:00.123456 2026] [core:notice] [pid 7] AH00094: error log opened\n"
        "[Sun Mar 01 09:30:07.000001 2026] [authz_core:error] [pid 9] [client 192.0.2.4:50] "
        "AH01630: client denied: /srv/x\n",
        {"NOTICE": 1, "ERROR": 1},
        "AH01630: client denied: <*>",
        codes={"AH01630": 1},
    ),
    "nginx_error": Sample(
        "text",
        "2026/03/01 09:30:00 [notice] 1#1: error log reopened\n"
        "2026/03/01 09:30:03 [error] 31#31: *7 connect() failed (111: Connection refused), "
        'client: 192.0.2.4, server: shop, request: "GET /a HTTP/1.1"\n',
        {"NOTICE": 1, "ERROR": 1},
        "connect() failed (111: Connection refused)",
        codes={"111": 1},
    ),
    "monolog": Sample(
        "text",
        "[2026-03-01 09:30:00] production.INFO: error mail sent\n"
        "[2026-03-01 09:30:04] production.ERROR: gateway said status 502\n",
        USUAL,
        "gateway said status 502",
        codes={"502": 1},
    ),
    "serilog": Sample(
        "text",
        "2026-03-01 09:30:00.120 +00:00 [INF] Error page cached\n"
        "2026-03-01 09:30:01.120 +00:00 [ERR] read ECONNRESET from 10.0.0.7:443\n",
        {"INF": 1, "ERR": 1},
        "read ECONNRESET from <*>",
        codes={"ECONNRESET": 1},
    ),
    "tomcat": Sample(
        "text",
        "01-Mar-2026 09:30:00.120 INFO [main] org.a.Catalina.start error valve on\n"
        "01-Mar-2026 09:30:01.120 SEVERE [main] port 8080 is taken\n",
        {"INFO": 1, "SEVERE": 1},
        "port <*> is taken",
    ),
    "postgres": Sample(
        "text",
        "2026-03-01 09:30:00.120 UTC [70] LOG:  error reporting is on\n"
        '2026-03-01 09:30:01.120 UTC [71] ERROR:  relation "carts" does not exist\n'
        "2026-03-01 09:30:01.120 UTC [71] STATEMENT:  select 1 from carts\n",
        {"LOG": 1, "ERROR": 1, "STATEMENT": 1},
        'relation "<*>" does not exist',
    ),
    "compose_in_color": Sample(
        "text",
        "\x1b[36mweb-1  |\x1b[0m 2026-03-01 09:30:00 \x1b[32mINFO\x1b[0m error rate 0\n"
        "\x1b[36mdb-1   |\x1b[0m 2026-03-01 09:30:01 \x1b[31mERROR\x1b[0m 订单123支付失败\n",
        USUAL,
        "订单<*>支付失败",
    ),
    "twelve_hours": Sample(
        "text",
        "3/14/2026 12:30:00 AM | Info | error sweep\n3/14/2026 1:05:00 PM | Error | sweep died\n",
        USUAL,
        "sweep died",
        "2026-03-14 00:30:00",
    ),
    "access": Sample(
        "access",
        '192.0.2.4 - - [01/Mar/2026:09:30:00 +0100] "GET /error HTTP/1.1" 200 500 "-" "x"\n'
        '2001:db8::1 - ana [01/Mar/2026:09:30:01 +0100] "GET /orders/17?a=1 HTTP/1.1" 503 0\n'
        '192.0.2.4 - - [01/Mar/2026:09:30:02 +0100] "GET /a\\" 200 b HTTP/1.1" 404 9 "-" "x"\n',
        {"INFO": 1, "ERROR": 1, "WARN": 1},
        "503 GET /orders/<*>",
        codes={"200": 1, "503": 1, "404": 1},
    ),
    "syslog": Sample(
        "syslog",
        "Mar  1 09:30:00 web1 cron[3]: an error report was mailed\n"
        "Mar  1 09:30:01 web1 sshd[41]: error: no host key 2\n"
        "Mar  1 09:30:02 web1 kernel: eth0 is up\n",
        {"ERROR": 1},
        "no host key <*>",
        "-03-01 09:30:00",
    ),
    "syslog_priority": Sample(
        "syslog",
        "<30>Mar  1 09:30:00 web1 app[3]: error: only a drill\n"
        "<27>Mar  1 09:30:01 web1 app[3]: disk 2 is gone\n",
        USUAL,
        "disk <*> is gone",
        "-03-01 09:30:00",
    ),
    "syslog_rfc5424": Sample(
        "syslog",
        "<14>1 2026-03-01T09:30:00Z web1 app 3 - - error drill\n"
        '<11>1 2026-03-01T09:30:01Z web1 app 3 ID4 [a@1 b="]"] disk 2 is gone\n',
        USUAL,
        "disk <*> is gone",
    ),
    "rsyslog_wrapping": Sample(
        "syslog",
        '2026-03-01T09:30:00.1+00:00 web1 dockerd[3]: level=info msg="error drill"\n'
        '2026-03-01T09:30:01.1+00:00 web1 app[4]: {"level":"error","msg":"disk 2 is gone"}\n',
        USUAL,
        "disk <*> is gone",
    ),
    "logcat": Sample(
        "logcat",
        "--------- beginning of main\n"
        "03-01 09:30:00.120  1702  2395 I Wifi    : error count reset\n"
        "03-01 09:30:01.120  1702  2395 E Camera: lens 2 is busy\n",
        USUAL,
        "Camera: lens <*> is busy",
        "-03-01 09:30:00",
    ),
    "logcat_brief": Sample(
        "logcat",
        "I/Wifi( 1702): error count reset\nE/Camera( 1702): lens is busy\n",
        USUAL,
        "Camera( <*>): lens is busy",
        None,
    ),
    "glog": Sample(
        "glog",
        "I0301 09:30:00.123456    4021 main.go:12] error hooks set\n"
        "W0301 09:30:01.123456    4021 sync.go:88] pod web-7f9c is late\n",
        {"INFO": 1, "WARNING": 1},
        "pod <*> is late",
        "-03-01 09:30:00",
    ),
    "logfmt": Sample(
        "logfmt",
        'ts=2026-03-01T09:30:00Z msg="saw level=error \\" level=error" level=info\n'
        'ts=2026-03-01T09:30:01Z level=error msg="job 12 failed" code=QUOTA\n',
        USUAL,
        "job <*> failed",
        codes={"QUOTA": 1},
    ),
    "json": Sample(
        "json",
        '{"ctx": {"level": "error"}, "message": "\\"level\\":\\"error\\"", "severity": "Info", '
        '"timestamp": "2026-03-01 09:30:00"}\n'
        '{"timestamp": "2026-03-01 09:30:01", "severity": "ERROR", "error": {"code": "E7"}, '
        '"message": "caf\\u00e9 12 is closed\\nsecond line"}\n',
        USUAL,
        "café <*> is closed",
        codes={"E7": 1},
    ),
    "date_and_time_apart": Sample(
        "logfmt",
        'level=info date=2026-03-01 time=09:30:00 msg="error drill"\n'
        'time=09:30:01 level=error msg="link 2 is down" date=2026-03-01\n',
        USUAL,
        "link <*> is down",
    ),
    "logfmt_after_a_time": Sample(
        "logfmt",
        '2026-03-01 09:30:00 date=1990-05-05 level=info msg="error drill"\n'
        '2026-03-01 09:30:01 level=error msg="link 2 is down"\n',
        USUAL,
        "link <*> is down",
    ),
    "json_access": Sample(
        "json",
        '{"time":"2026-03-01 09:30:00","request":"GET /error HTTP/1.1","status":200}\n'
        '{"time":"2026-03-01 09:30:01","request":"GET /orders/17?token=a HTTP/1.1","status":503}\n',
        USUAL,
        "503 GET /orders/<*>",
        codes={"503": 1},
    ),
    "pino": Sample(
        "json",
        '{"level":30,"time":1772357400000,"msg":"error drill"}\n'
        '{"level":50,"time":1772357401000,"msg":"lost","err":{"code":"EPIPE"}}\n',
        USUAL,
        "lost",
        codes={"EPIPE": 1},
    ),
    "docker": Sample(
        "json",
        '{"log":"INFO error drill\\n","stream":"stderr","time":"2026-03-01T09:30:00.1Z"}\n'
        '{"log":"ERROR job 4 lost\\n","stream":"stdout","time":"2026-03-01T09:30:01.1Z"}\n',
        USUAL,
        "ERROR job <*> lost",
    ),
    "kubernetes": Sample(
        "cri",
        "2026-03-01T09:30:00.1Z stderr F I0301 09:30:00.1 1 a.go:1] error drill\n"
        '2026-03-01T09:30:01.1Z stdout F {"level":"error","msg":"job 4 lost"}\n',
        USUAL,
        "job <*> lost",
    ),
    "text_with_json_lines": Sample(
        "text",
        "2026-03-01 09:30:00 INFO error drill\n2026-03-01 09:30:01 INFO done\n"
        '{"time":"2026-03-01 09:30:02","level":"error","msg":"from a library"}\n',
        {"INFO": 2, "ERROR": 1},
        "from a library",
    ),
    "shifting_fields": Sample(
        "text",
        "2026-03-01 09:30:00 db - INFO error drill\n"
        * 4
        + "2026-03-01 09:30:01 db replica nightly FATAL disk 2 is gone\n"
        "2026-03-01 09:30:02 INFO saw ERROR page\n2026-03-01 09:30:02 db SYSTEM WARN slow\n"
        "paged 2026-03-01 09:30:03 db - FATAL disk 3 is gone\n",
        {"INFO": 5, "FATAL": 2, "WARN": 1},
        "disk <*> is gone",
    ),
    "shifting_quiet_levels": Sample(
        "text",
        "2026-03-01 09:30:00 h1 info error drill\n"
        * 3
        + "2026-03-01 09:30:01 h1 mail queue error disk 2 is gone\n"
        "2026-03-01 09:30:02 info error drill\n",
        {"INFO": 4, "ERROR": 1},
        "disk <*> is gone",
    ),
    "laravel": Sample(
        "text",
        "[2026-03-01 09:30:00] local.ERROR: no cart 7\n[stacktrace]\n"
        + "#12 /srv/Error.php(3): fail()\n" * 40
        + '"}\n',
        {"ERROR": 1},
        "no cart <*>",
    ),
    "php": Sample(
        "text",
        "[01-Mar-2026 09:30:00 UTC] PHP Notice:  error drill\n"
        "[01-Mar-2026 09:30:01 UTC] PHP Fatal error:  no cart 7\n",
        {"NOTICE": 1, "FATAL": 1},
        "error: no cart <*>",
    ),
    "compose": Sample(
        "text",
        "web-1   | 2026-03-01 09:30:00 INFO error drill\n" * 2
        + "web-1   | 2026-03-01 09:30:00 ERROR cart 7 is lost\n" * 2
        + "web-1   | KeyError: 7\nweb-1   |\n"
        'edge-1  | 192.0.2.4 - - [01/Mar/2026:09:30:02 +0000] "GET / HTTP/1.1" 404 9\n'
        'job_2   | {"level":"fatal","msg":"gone","ts":1772357402}\n'
        "cache-1 | 1:M 01 Mar 2026 09:30:03.120 # memory is low\n",
        {"INFO": 2, "ERROR": 2, "WARN": 1, "FATAL": 1, "WARNING": 1},
        "cart <*> is lost",
        codes={"404": 1},
        exceptions={"KeyError": 1},
    ),
    "kubectl_with_times": Sample(
        "logfmt",
        '[pod/web/app] 2026-03-01T09:30:00.123456789Z level=info msg="error drill"\n'
        '[pod/web/app] 2026-03-01T09:30:01.123456789Z level=error msg="job 4 lost"\n'
        "[pod/web/app] 2026-03-01T09:30:01.123456789Z \tat a.B.run(B.java:3)\n",
        USUAL,
        "job <*> lost",
    ),
    "docker_wrapping": Sample(
        "json",
        r'{"log":"{\"level\":\"info\",\"msg\":\"error\"}\n","time":"2026-03-01T09:30:00Z"}'
        "\n"
        r'{"log":"\tat a.B.run(B.java:3)\n","time":"2026-03-01T09:30:00Z"}'
        "\n"
        r'{"log":"::1 - - [01/Mar/2026:09:30:01 +0000] \"GET /a HTTP/1.1\" 502 9\n",'
        '"time":"2026-03-01T09:30:01Z"}\n',
        USUAL,
        "502 GET /a",
        codes={"502": 1},
    ),
    "dmesg": Sample(
        "dmesg",
        "kern  :info  : [    0.000000] error polling is on\n"
        "kern  :err   : [   12.345678] sda: sector 9 is bad\n<4>[   13.000000] cpu0 is hot\n",
        {"INFO": 1, "ERR": 1, "WARNING": 1},
        "sda: sector <*> is bad",
        None,
    ),
    "kmsg": Sample(
        "dmesg",
        "6,1,0,-;error polling is on\n3,2,12345678,-;sda: sector 9 is bad\n",
        USUAL,
        "sda: sector <*> is bad",
        None,
    ),
    "dmesg_with_iso_dates": Sample(
        "dmesg",
        "kern  :info  : 2026-03-01T09:30:00,000001+00:00 error polling is on\n"
        "kern  :err   : 2026-03-01T09:30:01,000001+00:00 sda: sector 9 is bad\n",
        {"INFO": 1, "ERR": 1},
        "sda: sector <*> is bad",
    ),
    "iis_own_format": Sample(
        "iis",
        "::1, -, 03/21/2026, 09:30:00, W3, A, ::1, 500, 9, 9, 200, 0, GET, /error, -,\n"
        "::1, -, 03/21/2026, 09:30:01, W3, A, ::1, 200, 9, 9, 500, 0, GET, /cart, -,\n",
        USUAL,
        "500 GET /cart",
        "2026-03-21 09:30:00",
        codes={"200": 1, "500": 1},
    ),
    "opentelemetry_with_named_numbers": Sample(
        "json",
        '{"time":"2026-03-01T09:30:00Z","severityNumber":"SEVERITY_NUMBER_INFO","body":"error"}\n'
        '{"time":"2026-03-01T09:30:01Z","severityNumber":"SEVERITY_NUMBER_ERROR2","body":"down"}\n',
        USUAL,
        "down",
    ),
    "dmesg_without_levels": Sample(
        "dmesg",
        "[    0.000000] link 1 is up\n[    1.500000] link 2 is up\n",
        {},
        "link <*> is up",
        None,
    ),
    "uwsgi": Sample(
        "uwsgi",
        "".join(
            "[pid: 7|app: 0|req: 1/1] 192.0.2.4 () {9 vars in 99 bytes} [Sun Mar  1 09:30:00 2026] "
            f"GET {path} => generated 5 bytes in 404 msecs (HTTP/1.1 {status}) 2 headers\n"
            for path, status in [("/error", 200), ("/cart/7?key=a", 500)]
        ),
        USUAL,
        "500 GET /cart/<*>",
        codes={"200": 1, "500": 1},
    ),
    "iis": Sample(
        "w3c",
        "#Version: 1.0\n#Fields: date time cs-method cs-uri-stem s-port sc-status\n"
        "2026-03-01 09:30:00 GET /error 443 200\n"
        "#Fields: date time sc-status cs-method cs-uri-stem\n"
        "2026-03-01 09:30:01 503 POST /cart/7\n",
        USUAL,
        "503 POST /cart/<*>",
        codes={"200": 1, "503": 1},
    ),
    "iis_without_its_header": Sample(
        "w3c",
        "2026-03-01 09:30:00 192.0.2.1 GET /error - 443 - 192.0.2.4 200 0 0 500\n"
        "2026-03-01 09:30:01 192.0.2.1 GET /cart - 443 - 192.0.2.4 500 19 5 12\n",
        USUAL,
        "500 GET /cart",
        codes={"200": 1, "500": 1},
    ),
    "opentelemetry": Sample(
        "otlp",
        '{"resourceLogs":[{"scopeLogs":[{"logRecords":[]},{"logRecords":['
        '{"timeUnixNano":"1772357400000000000","severityNumber":9,"body":{"stringValue":"error"}},'
        '{"timeUnixNano":"1772357400000000000","severityText":"Warn","body":{"stringValue":"}"}}]},'
        '{"logRecords":[{"observedTimeUnixNano":"1772357401000000000","severityText":"E2",'
        '"severityNumber":18,"body":{"stringValue":"job 4 lost"}}]}]}]}\n',
        {"INFO": 1, "WARN": 1, "ERROR": 1},
        "job <*> lost",
    ),
    "cloudflare": Sample(
        "json",
        "".join(
            f'{{"CacheResponseStatus":200,"ClientRequestMethod":"GET","ClientRequestURI":"{path}",'
            f'"EdgeResponseStatus":{status},"EdgeStartTimestamp":1772357400000000000}}\n'
            for path, status in [("/error", 200), ("/cart?key=a", 522)]
        ),
        USUAL,
        "522 GET /cart",
        codes={"522": 1},
    ),
    "json_with_its_own_names": Sample(
        "json",
        '{"rec":{"eventSeverity":"info","logged_at":"2026-03-01 09:30:00","logMessage":"error"}}\n'
        '{"rec":{"eventSeverity":"error","logged_at":"2026-03-01 09:30:01","logMessage":"lost"}}\n',
        USUAL,
        "lost",
    ),
    "letters": Sample(
        "text",
        "2026-03-01 09:30:00 I error drill\n2026-03-01 09:30:01 E job 4 lost\n",
        USUAL,
        "job <*> lost",
    ),
    "heroku": Sample(
        "syslog",
        "2026-03-01T09:30:00.1+00:00 app[web.1]: INFO error drill\n"
        '2026-03-01T09:30:01.1+00:00 heroku[router]: at=error code=H12 msg="too slow"\n'
        "2026-03-01T09:30:01.1+00:00 app[web.1]: \tat a.B.run(B.java:3)\n",
        USUAL,
        "too slow",
        codes={"H12": 1},
    ),
}
