// Runs SCXML documents on Qt's interpreter, with a clock that moves only when it is told to.
//
// Each line of input is a file and its words: events, or `wait:MILLISECONDS`. Each line of output is a JSON list with the
// innermost states and the data at the start and after each word.

#include <QAbstractEventDispatcher>
#include <QCoreApplication>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QScxmlDataModel>
#include <QScxmlStateMachine>
#include <QTimerEvent>
#include <algorithm>
#include <iostream>
#include <memory>
#include <vector>

class Clock : public QAbstractEventDispatcher {
public:
    // Deadlines that fall together come in the order in which they were set.
    void pass(qint64 milliseconds) {
        const qint64 end = now + milliseconds;
        for (;;) {
            settle();
            const auto first = std::min_element(timers.begin(), timers.end(), [](const Timer &a, const Timer &b) { return a.due < b.due; });
            if (first == timers.end() || first->due > end) break;
            const Timer timer = *first;
            timers.erase(first);
            now = timer.due;
            QTimerEvent event(timer.id);
            QCoreApplication::sendEvent(timer.owner, &event);
        }
        now = end;
    }

    void settle() {
        for (int round = 0; round < 20; round++) QCoreApplication::sendPostedEvents();
    }

    void registerTimer(int id, qint64 interval, Qt::TimerType, QObject *owner) override { timers.push_back({id, now + interval, owner}); }
    bool unregisterTimer(int id) override { return drop([id](const Timer &timer) { return timer.id == id; }); }
    bool unregisterTimers(QObject *owner) override { return drop([owner](const Timer &timer) { return timer.owner == owner; }); }
    QList<TimerInfo> registeredTimers(QObject *) const override { return {}; }
    int remainingTime(int) override { return -1; }
    bool processEvents(QEventLoop::ProcessEventsFlags) override { return false; }
    void registerSocketNotifier(QSocketNotifier *) override {}
    void unregisterSocketNotifier(QSocketNotifier *) override {}
    void wakeUp() override {}
    void interrupt() override {}

private:
    struct Timer {
        int id;
        qint64 due;
        QObject *owner;
    };

    template <typename Test> bool drop(Test test) {
        timers.erase(std::remove_if(timers.begin(), timers.end(), test), timers.end());
        return true;
    }

    qint64 now = 0;
    std::vector<Timer> timers;
};

static QJsonObject moment(QScxmlStateMachine &machine, const QStringList &variables) {
    QJsonObject values;
    for (const QString &name : variables) values[name] = machine.dataModel()->scxmlProperty(name).toString();
    return {{"active", QJsonArray::fromStringList(machine.activeStateNames())}, {"values", values}};
}

// The arguments are the names of the data to show.
int main(int count, char **arguments) {
    Clock *const clock = new Clock;
    QCoreApplication::setEventDispatcher(clock);
    const QCoreApplication application(count, arguments);
    const QStringList variables = application.arguments().mid(1);
    for (std::string line; std::getline(std::cin, line);) {
        QStringList words = QString::fromStdString(line).split(' ', Qt::SkipEmptyParts);
        const std::unique_ptr<QScxmlStateMachine> machine(QScxmlStateMachine::fromFile(words.takeFirst()));
        for (const QScxmlError &error : machine->parseErrors()) std::cerr << error.toString().toStdString() << '\n';
        QJsonArray moments;
        if (machine->parseErrors().isEmpty()) {
            machine->start();
            clock->pass(0);
            moments.append(moment(*machine, variables));
            for (const QString &word : words) {
                if (!word.startsWith("wait:")) machine->submitEvent(word);
                clock->pass(word.startsWith("wait:") ? word.mid(5).remove("ms").toLongLong() : 0);
                moments.append(moment(*machine, variables));
            }
        }
        std::cout << QJsonDocument(moments).toJson(QJsonDocument::Compact).toStdString() << std::endl;
    }
}
